/** For the pages that the server writes whole: they need a script only for the theme and Copy. */

import { restoreTheme } from "./theme";

restoreTheme();

for (const button of document.querySelectorAll<HTMLButtonElement>("button[data-copy]")) {
  const text = document.getElementById(button.dataset.copy ?? "") as HTMLTextAreaElement;
  button.hidden = false;
  button.ariaLive = "polite";
  button.onblur = () => button.replaceChildren("Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text.value);
      button.replaceChildren("Copied");
    } catch {
      // The browser refused, so the reader gets it selected, to copy by hand.
      text.closest("details")?.setAttribute("open", "");
      text.focus();
      text.select();
    }
  };
}
