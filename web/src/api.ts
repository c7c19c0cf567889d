/** Calls to `mykg serve` from one of its pages, about the space that the page shows. */

type Params = Record<string, string | number | boolean | undefined>;

/** A `status` of 0 means that no reply came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const PATIENCE = 60_000;
export const { space = "" } = document.body.dataset;
const { token = "" } = document.body.dataset;

export const get = <T>(path: string, params: Params = {}) => call<T>(path, params, {});

export function post<T>(path: string, body: unknown): Promise<T> {
  return call<T>(path, {}, { method: "POST", body: JSON.stringify(body) });
}

/** Of another page. No cookie holds the lasting token, so it is passed on from this page's address. */
export function addressOf(path: string, params: Params): string {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `${path}?${queryOf({ ...params, token })}`;
}

function queryOf(params: Params): URLSearchParams {
  const query = new URLSearchParams({ topic: space });
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== "") query.set(name, String(value));
  }
  return query;
}

async function call<T>(path: string, params: Params, request: RequestInit): Promise<T> {
  const signal = AbortSignal.timeout(PATIENCE);
  const headers = { "Content-Type": "application/json", "X-Mykg-Token": token };
  // The page's address holds the lasting token, and another program may have the port by now.
  const options = { ...request, headers, signal, referrer: "" };
  const reply = await fetch(`${path}?${queryOf(params)}`, options).catch(() => {
    throw new ApiError(0, "The server does not answer. Is mykg serve still running?");
  });
  if (reply.ok) return reply.json();
  const { status } = reply;
  if (status === 401) {
    location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);
  }
  const told = await reply.json().catch(() => ({}));
  if (status === 403 && /\btoken\b/.test(told.error)) {
    throw new ApiError(status, "The server has restarted since this page opened. Reload the page.");
  }
  throw new ApiError(status, told.error ?? `The server answered ${status}.`);
}
