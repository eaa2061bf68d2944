export function KeyHint({ keys, does }: { keys: string; does: string }) {
  return (
    <span class="inif-hint-key">
      <kbd>{keys}</kbd> {does}
    </span>
  );
}
