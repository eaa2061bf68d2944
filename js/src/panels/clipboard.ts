/** Copies text, also on plain HTTP, where browsers have no clipboard API. */
export async function copyText(text: string, inside: HTMLElement): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const { ownerDocument } = inside;
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  ownerDocument.addEventListener("copy", fill, { capture: true });
  const copied = ownerDocument.execCommand("copy");
  ownerDocument.removeEventListener("copy", fill, { capture: true });
  if (!copied) throw new Error("The browser did not allow copying.");
}
