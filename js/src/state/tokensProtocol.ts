export interface Tokens {
  sample: number;
  /** Changes whenever the sample's tokens do, so that a stale edit can be refused. */
  stamp: number;
  /** More than `codes.length` while only the first screen has arrived. */
  length: number;
  codes: Uint16Array | Int32Array;
  strings: string[];
  ids: Int32Array | string[];
}
