/** Two lines of tokens, of which one is tagged. It shows on light and dark alike. */
export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" width="16">
<rect x="1" y="1" width="14" height="14" rx="3" fill="#2563eb"/>
<path d="M4.5 5.5h1M8.5 5.5h3M11.4 10.5h.1" stroke="#fff" stroke-width="2" stroke-linecap="round"/>
<path d="M4.5 10.5h4" stroke="#facc15" stroke-width="2" stroke-linecap="round"/>
</svg>`;
