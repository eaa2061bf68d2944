/** One person's labels, in the page and as the file that inif/io/handed_in.py reads. */
import type { Span } from "../../state/protocol";
import { at, toPairs } from "../../state/ranges";
import { keyed } from "../../state/spans";
import type { Collect, LessonData } from "./data";

export type CollectData = LessonData & { collect: Collect };

/** In one sample. */
export interface Work {
  spans: Span[];
  finished: boolean;
}

interface HandedSample {
  id: string;
  fingerprint: string;
  finished: boolean;
  spans: { name: string; ranges: [number, number][]; metadata: Record<string, unknown> }[];
}

/** All that one person has done. */
export interface Handed {
  by: string;
  /** A random mark for each browser that it has been through, which tells namesakes apart. */
  browsers: string[];
  all: ReadonlyMap<number, Work>;
}

export const NO_WORK: Work = { spans: [], finished: false };
const FORMAT = "inif-labels";
const VERSION = 1;
const LONE_SURROGATES = /\p{Surrogate}/gu;

export const isEmpty = ({ spans, finished }: Work) => spans.length === 0 && !finished;

/** A stray space, or another way to write an accent, would make two people of one. */
export const cleanName = (name: string) =>
  name
    .normalize()
    .replace(/[\s\p{Cc}\p{Surrogate}]+/gu, " ")
    .trim();

export function handedSample(data: CollectData, sample: number, work: Work): HandedSample {
  return {
    id: at(data.samples.ids, sample),
    fingerprint: at(data.collect.fingerprints, sample),
    finished: work.finished,
    spans: work.spans.map(({ name, ranges, at, note, metadata }) => ({
      name,
      ranges: toPairs(ranges),
      metadata: { ...JSON.parse(metadata || "{}"), at, ...(note && { note }) },
    })),
  };
}

/** Throws if it is not work on that sample of this page. */
export function workIn(data: CollectData, sample: number, by: string, handed: HandedSample): Work {
  if (handed.fingerprint !== data.collect.fingerprints[sample])
    throw new Error(`Its labels of “${handed.id}” were made on a text that this page lacks.`);
  const length = at(data.samples.lengths, sample);
  const spans = handed.spans.map(({ name, ranges, metadata: { at, note, ...others } = {} }) => {
    const edges = ranges.flat();
    const isInOrder = (edge: number, index: number) =>
      Number.isInteger(edge) && edge > (edges[index - 1] ?? -1) && edge <= length;
    if (!data.codebook.some((code) => code.name === name))
      throw new Error(`It has the label “${name}”, which this page does not offer.`);
    if (edges.length === 0 || edges.length % 2 > 0 || !edges.every(isInOrder))
      throw new Error(`A label of “${handed.id}” does not fit its text.`);
    return keyed({
      ...{ name, by, ranges: edges },
      ...(typeof at === "string" && { at }),
      ...(typeof note === "string" && { note }),
      ...(Object.keys(others).length > 0 && { metadata: JSON.stringify(others) }),
    });
  });
  return { spans, finished: handed.finished === true };
}

export function handedFile(data: CollectData, { by, browsers, all }: Handed): string {
  const samples = [...all]
    .sort(([a], [b]) => a - b)
    .map(([sample, work]) => handedSample(data, sample, work));
  // Half of an emoji is no text, and Python would refuse the whole file for it.
  const wellFormed = (_: string, value: unknown) =>
    typeof value === "string" ? value.replace(LONE_SURROGATES, "\ufffd") : value;
  const { unit, within, codebook } = data.collect;
  const about = { by, at: new Date().toISOString(), browsers, task: { unit, within, codebook } };
  return `${JSON.stringify({ format: FORMAT, version: VERSION, ...about, samples }, wellFormed)}\n`;
}

/** The author and the work in a file that was downloaded from this page. */
export function readHandedFile(data: CollectData, text: string): Handed {
  const known = new Map(
    data.samples.ids.map((id, at) => [`${data.collect.fingerprints[at]}${id}`, at]),
  );
  try {
    const file = JSON.parse(text);
    const by = cleanName(file.by);
    if (file.format !== FORMAT || file.version !== VERSION || !by) throw new TypeError();
    const entries = (file.samples as HandedSample[]).map((handed): [number, Work] => {
      const sample = known.get(`${handed.fingerprint}${handed.id}`) ?? -1;
      return [sample, workIn(data, sample, by, handed)];
    });
    return { by, browsers: (file.browsers ?? []).map(String), all: new Map(entries) };
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof SyntaxError)) throw error;
    throw new Error("That is not a file of labels from a page like this.");
  }
}
