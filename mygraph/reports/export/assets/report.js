// The report's Copy buttons. Without a script they stay hidden, and a click selects the command.
for (const button of document.querySelectorAll(".action button")) {
  button.hidden = false;
  button.onblur = () => {
    button.textContent = "Copy";
  };
  button.onclick = async () => {
    const code = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // The browser may refuse a page that it opened from a file.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    document.getElementById("copied").textContent = `${button.textContent}: ${code.textContent}`;
  };
}
