/** The decoding half of inif/view/wire.py. */

/** JSON text whose arrays are kept beside it as bytes. */
export interface Packet {
  json: string;
  buffers: (ArrayBuffer | ArrayBufferView)[];
}

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** Copies, because a view into a message need not be aligned for its element type. */
function ownBytes(buffer: ArrayBuffer | ArrayBufferView): ArrayBuffer {
  if (!ArrayBuffer.isView(buffer)) return buffer;
  return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength).slice().buffer;
}

/** `wholeOf` looks up a large value that was sent apart. Until it has come, its head stands in. */
export function decode(
  packet: Packet,
  wholeOf: (id: string) => unknown = () => undefined,
): unknown {
  const revive = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const node = value as Record<string, unknown>;
    if ("$array" in node) {
      const bytes = ownBytes(packet.buffers[node.buffer as number] as ArrayBuffer);
      return new ARRAYS[node.$array as keyof typeof ARRAYS](bytes);
    }
    if ("$bulk" in node) return wholeOf(node.$bulk as string) ?? revive(node.head);
    // Lists hold one kind of item, so the long lists of strings need no walk.
    if (Array.isArray(value)) return typeof value[0] === "object" ? value.map(revive) : value;
    for (const key of Object.keys(node)) node[key] = revive(node[key]);
    return node;
  };
  return revive(JSON.parse(packet.json));
}
