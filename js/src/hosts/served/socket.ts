/**
 * The link to a server of inif/app, which connects again whenever it is lost. If the server still
 * knows this tab, the same host goes on, and sends again what may have been lost. A server that was
 * started again cannot tell which requests it has run, so none is repeated, and a new host begins.
 */
import type { Incoming, SocketMessage } from "../../state/protocol";
import { type Listener, LiveHost, type Transport } from "../live";
import type { Packet } from "../wire";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
const CLOSED = 1000;
/** As in inif/app/handlers.py. */
const DISCARDING = 4000;

export interface SocketEvents {
  /** The host before it, if any, has ended. */
  onHost(host: LiveHost): void;
  onNotice(text: string): void;
  /** The file cannot be opened. Nothing more is tried until `restart`. */
  onFailure(error: string): void;
  onUnreachable(): void;
}

class ServedHost extends LiveHost {
  readonly isServed = true;
}

/** What the server keeps for us under one id. */
class Tab implements Transport {
  readonly refusal = "The server cannot be reached, so this was not done.";
  readonly line = { state: () => (this.socket ? ("live" as const) : ("lost" as const)) };
  readonly ended = new AbortController();
  socket: WebSocket | null = null;
  listener: Listener | null = null;
  private readonly packets = new Map<string, Packet>();
  /** Bulk values come before the first parts, without which there can be no host. */
  private readonly early: Parameters<Listener["onMessage"]>[] = [];

  constructor(
    readonly id: string,
    private readonly onHost: (host: LiveHost) => void,
  ) {}

  packet(name: string): Packet {
    return this.packets.get(name) as Packet;
  }

  send(content: object): void {
    if (this.socket?.readyState !== WebSocket.OPEN) throw new Error(this.refusal);
    this.socket.send(JSON.stringify(content));
  }

  listen(listener: Listener): void {
    this.listener = listener;
    for (const message of this.early.splice(0)) listener.onMessage(...message);
  }

  receive(content: Incoming, buffers: ArrayBuffer[]): void {
    if (content.type === "parts") {
      for (const [name, { json, buffers: count }] of Object.entries(content.parts))
        this.packets.set(name, { json, buffers: buffers.splice(0, count) });
      if (this.listener) this.listener.onParts();
      else this.onHost(new ServedHost(this, this.ended.signal));
    } else if (this.listener) this.listener.onMessage(content, buffers);
    else this.early.push([content, buffers]);
  }
}

export class ServerLink {
  private socket: WebSocket | null = null;
  private tab: Tab | null = null;
  private delay = FIRST_RETRY_MS;
  private retry: ReturnType<typeof setTimeout> | undefined;

  /** `url` is asked for each attempt, because the file's name or the secret may have changed. */
  constructor(
    private readonly url: () => URL,
    private readonly events: SocketEvents,
  ) {
    this.connect();
  }

  /** Asks for a new tab, which shows the file as it is now. */
  restart(): void {
    this.close(false);
    this.connect();
  }

  close(discarding: boolean): void {
    clearTimeout(this.retry);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close(discarding ? DISCARDING : CLOSED);
    }
    this.markLost();
    this.tab?.ended.abort();
    this.tab = null;
  }

  private connect(): void {
    const url = this.url();
    if (this.tab) url.searchParams.set("tab", this.tab.id);
    const socket = new WebSocket(url);
    const buffers: ArrayBuffer[] = [];
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") this.receive(JSON.parse(data), buffers.splice(0));
      else buffers.push(data);
    };
    socket.onclose = () => {
      this.markLost();
      this.events.onUnreachable();
      this.retry = setTimeout(() => this.connect(), this.delay);
      this.delay = Math.min(2 * this.delay, LAST_RETRY_MS);
    };
    this.socket = socket;
  }

  private markLost(): void {
    this.socket = null;
    if (!this.tab) return;
    this.tab.socket = null;
    this.tab.listener?.onDoubt();
  }

  private receive(content: Incoming | SocketMessage, buffers: ArrayBuffer[]): void {
    if (content.type === "welcome") {
      if (this.tab?.id !== content.tab) {
        this.tab?.ended.abort();
        this.tab = new Tab(content.tab, (host) => this.events.onHost(host));
      }
      this.tab.socket = this.socket;
      this.delay = FIRST_RETRY_MS;
      // The answer to its ping tells the host that the link is back, and what to send again.
      this.tab.listener?.onDoubt();
    } else if (content.type === "failed") {
      this.close(false);
      this.events.onFailure(content.error);
    } else if (content.type === "notice") this.events.onNotice(content.text);
    else this.tab?.receive(content, buffers);
  }
}
