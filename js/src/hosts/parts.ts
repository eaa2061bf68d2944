import { PART_NAMES, type Snapshot } from "../state/protocol";
import { decode, type Packet } from "./wire";

interface Decoded {
  packet: Packet;
  value: unknown;
  uses: string[];
  lacks: string[];
}

/** Puts a snapshot together from packets and bulk values. A part that is unchanged keeps its identity. */
export class Parts {
  private readonly decoded = new Map<string, Decoded>();
  private readonly bulk = new Map<string, unknown>();

  constructor(private readonly packetOf: (name: string) => Packet) {}

  addBulk(id: string, packet: Packet): void {
    this.bulk.set(id, decode(packet));
  }

  get complete(): boolean {
    return [...this.decoded.values()].every((part) => part.lacks.length === 0);
  }

  read(): Snapshot {
    const usedBefore = this.used();
    const entries = PART_NAMES.map((name) => [name, this.readPart(name)]);
    const used = this.used();
    for (const id of usedBefore) if (!used.has(id)) this.bulk.delete(id);
    return Object.fromEntries(entries) as Snapshot;
  }

  private used(): Set<string> {
    return new Set([...this.decoded.values()].flatMap((part) => part.uses));
  }

  private readPart(name: string): unknown {
    const packet = this.packetOf(name);
    const known = this.decoded.get(name);
    if (known?.packet === packet && !known.lacks.some((id) => this.bulk.has(id)))
      return known.value;
    const uses: string[] = [];
    const value = decode(packet, (id) => {
      uses.push(id);
      return this.bulk.get(id);
    });
    this.decoded.set(name, { packet, value, uses, lacks: uses.filter((id) => !this.bulk.has(id)) });
    return value;
  }
}
