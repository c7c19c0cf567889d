/** The browser's storage. Where it is refused, as in a chat's frame, values last as the page does. */

function kept(name: "localStorage" | "sessionStorage") {
  const spare = new Map<string, unknown>();
  return {
    get<T>(key: string): T | undefined {
      try {
        return JSON.parse(window[name].getItem(`mykg ${key}`) ?? "null") ?? undefined;
      } catch {
        return spare.get(key) as T | undefined;
      }
    },
    set(key: string, value?: unknown): void {
      try {
        if (value === undefined) window[name].removeItem(`mykg ${key}`);
        else window[name].setItem(`mykg ${key}`, JSON.stringify(value));
      } catch {
        spare.set(key, value);
      }
    },
  };
}

export const lasting = kept("localStorage");
/** It outlasts a reload, and goes with the tab. */
export const ofTab = kept("sessionStorage");
