/** The host for a live widget. The published parts are its traits, and all else goes as messages. */
import type { Incoming } from "../state/protocol";
import { type Line, LiveHost, type Transport } from "./live";
import type { Packet } from "./wire";

export type { Line };

/** The part of anywidget's model that we use. */
export interface Model {
  get(name: string): unknown;
  set(name: string, value: unknown): void;
  send(content: unknown): void;
  on(event: string, listener: (content: Incoming, buffers: Packet["buffers"]) => void): void;
}

function commOf(model: Model, line: Line | undefined): Transport {
  return {
    refusal: "The kernel is gone, so this did not reach Python. Run the cell again.",
    line,
    packet: (name) => model.get(`_${name}`) as Packet,
    send: (content) => model.send(content),
    listen({ onParts, onMessage, onDoubt }) {
      // The status changes with every update. marimo says so before it has set the other traits.
      model.on("change:_status", () => queueMicrotask(onParts));
      model.on("msg:custom", onMessage);
      model.on("comm_live_update", onDoubt);
    },
  };
}

export class KernelHost extends LiveHost {
  constructor(model: Model, teardown: AbortSignal, line?: Line) {
    super(commOf(model, line), teardown);
  }
}
