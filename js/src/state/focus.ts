/**
 * Where the keys go. Bare keys edit the document, so the browser's focus alone cannot decide that:
 * a box can be refused, or vanish, while somebody goes on typing into it.
 */
import { signal } from "@preact/signals";

export type FocusTarget = "tokens" | "lens" | "list" | "find" | "tagAll";

const BOXES: FocusTarget[] = ["find", "tagAll"];

export class Focus {
  /** Whether the user means the next keys as text. Only the user's own action ends this. */
  typing = false;
  /** Why typing has nowhere to go. While this is set, keys do nothing. */
  readonly stranded = signal<string | null>(null);
  /** Whether the user has begun on the text that has nowhere to go. */
  hasTyped = false;

  private readonly focusers: Partial<Record<FocusTarget, () => void>> = {};
  private awaited: FocusTarget | null = null;

  /** Moves the focus because the user asked for it, now or as soon as the control is drawn. */
  moveTo(target: FocusTarget): void {
    this.setTyping(BOXES.includes(target));
    const focuser = this.focusers[target];
    if (focuser) focuser();
    else this.awaited = target;
  }

  /** A control says how to focus it for as long as it is on screen. */
  offer(target: FocusTarget, focuser: () => void): () => void {
    this.focusers[target] = focuser;
    if (this.awaited === target) {
      this.awaited = null;
      focuser();
    }
    return () => {
      if (this.focusers[target] === focuser) delete this.focusers[target];
    };
  }

  setTyping(typing: boolean): void {
    this.typing = typing;
    this.hasTyped = false;
    this.stranded.value = null;
    this.awaited = null;
  }

  /** The box that the user asked for will not open. */
  refuse(reason: string): void {
    this.focusers.tokens?.();
    this.setTyping(true);
    this.stranded.value = reason;
  }

  /** The focused control has gone. The text takes the focus, or the notebook would get the keys. */
  recover(): void {
    if (this.typing) {
      this.refuse("The box that you were typing in has closed.");
      this.hasTyped = true;
    } else this.focusers.tokens?.();
  }
}
