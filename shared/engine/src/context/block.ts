import type { Conditions, ContextEntry } from '@reeve/api';
import { compileConditions, type Decision } from '../conditions/conditions.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import type { FieldPath } from '../rule.ts';
import { compileEntry, type Loader } from './entries.ts';

const MAX_ENTRIES = 200;

/** What a rule, a target and a `foreach` have in common: variables of their own, and a gate. */
export interface Block {
  /** For compiling what lies within, with the context entries in sight. */
  site: Site;
  /** Adds the context entries, none of them loaded yet. */
  enter(frame: Frame): Frame;
  /** Evaluates the preconditions, in a frame that `enter` made. */
  check(frame: Frame): Eventually<Decision>;
}

export function compileBlock(spec: { context?: ContextEntry[]; preconditions?: Conditions }, outer: Site): Block {
  const entries: { name: string; load: Loader }[] = [];
  let site = outer;
  const { context = [] } = spec;
  if (context.length > MAX_ENTRIES) site.at('context').refuse(`a context holds at most ${MAX_ENTRIES} entries`);
  for (const [i, entry] of context.slice(0, MAX_ENTRIES).entries()) {
    const reads = new Set<FieldPath>();
    const load = compileEntry(entry, site.at('context', i).collectingInto(reads));
    if (load) entries.push({ name: entry.name, load });
    site = site.declaring(entry.name, reads);
  }
  const conditions = compileConditions(spec.preconditions ?? [], site.at('preconditions'));
  return {
    site,
    enter: (frame) => entries.reduce((inner, { name, load }) => inner.defer(name, load), frame),
    check: (frame) => frame.step('preconditions', conditions),
  };
}
