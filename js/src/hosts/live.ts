/**
 * The host for a document that Python holds. Requests are numbered, and Python runs each once and
 * in order, so one that may have been lost can safely be sent again.
 */
import { batch, type Signal, signal } from "@preact/signals";
import type { Host, Link, Pending } from "../state/host";
import type {
  Answers,
  Command,
  Incoming,
  Place,
  Progress,
  Question,
  Snapshot,
} from "../state/protocol";
import { Parts } from "./parts";
import { decode, type Packet } from "./wire";

export interface Listener {
  onParts(): void;
  onMessage(content: Incoming, buffers: Packet["buffers"]): void;
  /** The link may have gone. */
  onDoubt(): void;
}

/** What carries the messages: a widget's comm, or a socket. */
export interface Transport {
  /** The reason with which a request is refused while the link is lost. */
  readonly refusal: string;
  readonly line: Line | undefined;
  /** The latest of a published part. */
  packet(name: string): Packet;
  /** Throws if it is known that the message cannot arrive. */
  send(content: object): void;
  listen(listener: Listener): void;
}

/** What the transport itself knows about its connection, where it tells. */
export interface Line {
  /** The best that the link can be. Only an answer from Python proves that it is live. */
  state(): Link;
  /** True if messages were being dropped until now. */
  mended?: Promise<boolean>;
}

interface Request {
  body: Command | Question;
  pending: Pending | null;
  reply: { version: number; value: unknown; error: string | undefined } | null;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

const WATCH_MS = 1500;
const LINE_MS = 250;
/** A busy kernel answers every ping at once when it is done, so few are sent. */
const WATCHES_PER_PING = 10;
/** Jupyter and our own server drop the connection at 10 MiB, and a character can take three bytes. */
const MAX_REQUEST_CHARS = 3_000_000;

export class LiveHost implements Host {
  readonly snapshot: Signal<Snapshot>;
  readonly pending = signal<readonly Pending[]>([]);
  readonly link = signal<Link>("connecting");
  readonly progress = signal<Progress | null>(null);

  private readonly client = crypto.getRandomValues(new Uint32Array(2)).join("-");
  private readonly parts = new Parts((name) => this.transport.packet(name));
  private readonly requests = new Map<number, Request>();
  private sent = 0;
  private announced = 0;
  private watchesToSkip = 0;
  private wasLineDown = false;

  constructor(
    private readonly transport: Transport,
    teardown: AbortSignal,
  ) {
    this.snapshot = signal(this.parts.read());
    transport.listen({
      onParts: () => this.refresh(),
      onMessage: (content, buffers) => this.receive(content, buffers),
      onDoubt: () => {
        this.link.value = "lost";
        this.ping();
      },
    });
    const timers = [
      setInterval(() => this.watch(), WATCH_MS),
      setInterval(() => this.checkLine(), LINE_MS),
    ];
    teardown.addEventListener("abort", () => timers.forEach(clearInterval));
    void transport.line?.mended?.then((mended) => mended && this.ping());
    this.checkLine();
    this.ping();
  }

  send(command: Command, place?: Place): Promise<string | null> {
    const id = `${this.client}:${this.sent + 1}`;
    return this.request(command, { command, id, place: place ?? null }) as Promise<string | null>;
  }

  ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]> {
    return this.request(question, null) as Promise<Answers[Q["kind"]]>;
  }

  stop(): void {
    this.post({ type: "stop" });
  }

  checkLink(): void {
    if (this.requests.size === 0) this.ping();
  }

  private request(body: Command | Question, pending: Pending | null): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const seq = this.sent + 1;
      if (JSON.stringify(body).length > MAX_REQUEST_CHARS) {
        reject(new Error("That is too large to send from the browser. Do it in Python instead."));
        return;
      }
      this.checkLine();
      if (this.link.value === "lost" || !this.post({ type: "request", seq, body })) {
        reject(new Error(this.transport.refusal));
        return;
      }
      this.sent = seq;
      this.requests.set(seq, { body, pending, reply: null, resolve, reject });
      if (pending) this.pending.value = [...this.pending.value, pending];
    });
  }

  private post(message: object): boolean {
    try {
      this.transport.send({ ...message, client: this.client });
      return true;
    } catch {
      this.link.value = "lost";
      return false;
    }
  }

  /** This sends nothing while all is well, so an idle kernel can still be culled. */
  private checkLine(): void {
    const state = this.transport.line?.state() ?? "live";
    if (state !== "live") this.link.value = state;
    else if (this.wasLineDown) this.ping();
    this.wasLineDown = state !== "live";
  }

  private ping(): void {
    this.watchesToSkip = WATCHES_PER_PING;
    this.post({ type: "ping", sent: this.sent });
  }

  private get behind(): boolean {
    return !this.parts.complete || this.snapshot.value.status.version < this.announced;
  }

  private watch(): void {
    const waiting = this.requests.size > 0 || this.behind || this.link.value !== "live";
    if (waiting && this.watchesToSkip-- <= 0) this.ping();
  }

  private receive(content: Incoming, buffers: Packet["buffers"]): void {
    if (content.type === "bulk") {
      this.parts.addBulk(content.id, { json: content.json, buffers });
      this.refresh();
      return;
    }
    if ("progress" in content) this.progress.value = content.progress;
    if (!("client" in content) || content.client !== this.client) return;
    this.link.value = "live";
    if (content.type === "pong") {
      this.recover(content.sent);
    } else {
      const { version, json, error } = content;
      const request = this.requests.get(content.seq);
      if (request) request.reply = { version, value: decode({ json, buffers }), error };
      this.settle();
    }
    this.announced = Math.max(this.announced, content.version);
  }

  /** A pong follows all that Python sent earlier, so whatever is still missing was lost. */
  private recover(sentBeforePing: number): void {
    this.watchesToSkip = 0;
    for (const [seq, { body, reply }] of this.requests) {
      if (seq <= sentBeforePing && !reply) this.post({ type: "request", seq, body });
    }
    if (this.behind) this.post({ type: "resend" });
  }

  private refresh(): void {
    batch(() => {
      this.snapshot.value = this.parts.read();
      this.settle();
    });
  }

  /** A reply can overtake the parts, so a request is done only when both have come. */
  private settle(): void {
    const { version, handled } = this.snapshot.value.status;
    const pending: Pending[] = [];
    for (const [seq, request] of this.requests) {
      const { reply } = request;
      if (request.pending && seq > (handled[this.client] ?? 0)) pending.push(request.pending);
      if (!reply || (request.pending && reply.version > version)) continue;
      this.requests.delete(seq);
      if (reply.error === undefined) request.resolve(reply.value);
      else request.reject(new Error(reply.error));
    }
    if (pending.length !== this.pending.value.length) this.pending.value = pending;
  }
}
