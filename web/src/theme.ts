/** Light or dark. The reader's choice outlasts the page, where the browser lets it. */

import { lasting } from "./storage";

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  const theme = lasting.get<string>("theme");
  if (theme) dataset.theme = theme;
}

export function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  lasting.set("theme", dataset.theme);
}
