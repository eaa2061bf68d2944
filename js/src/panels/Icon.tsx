const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  warning: "M8 3.5v5.5M8 12v.5",
  dash: "M6 8h4",
  branch: "M4 3v6.5h8M9 6.5l3 3-3 3",
  search: "M7 12A5 5 0 107 2a5 5 0 000 10zM10.8 10.8L14 14",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 9.5a1.5 1.5 0 100-3 1.5 1.5 0 000 3z",
  hidden: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM3 13.5l10-11",
  more: "M3 8h.6M7.7 8h.6M12.4 8h.6",
  guess: "M7 2.5l1.4 3.9 3.9 1.4-3.9 1.4L7 13.1 5.6 9.2 1.7 7.8l3.9-1.4zM12.8 1.8v3M11.3 3.3h3",
  left: "M2 3h12v10H2zM6 3v10",
  right: "M2 3h12v10H2zM10 3v10",
  link: "M6.5 4.5h-2a3.5 3.5 0 000 7h2M9.5 4.5h2a3.5 3.5 0 010 7h-2M5.5 8h5",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="inif-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  onClick(): void;
  pressed?: boolean;
  class?: string;
}

export function IconButton({ icon, label, onClick, pressed, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      class={`inif-icon-button ${rest.class ?? ""}`}
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
