import type { MutateForEach, PatchSpec } from '@reeve/api';
import { jsonLength, type JsonObject } from '@reeve/json';
import { compileForEach } from '../context/for-each.ts';
import { LimitError } from '../evaluation/evaluation-error.ts';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import { compileJsonPatch } from './json-patch.ts';
import { compileStrategicPatch, type Subject } from './strategic-patch.ts';

/** Returns the patched object, which shares what did not change with the given one. */
export type Mutation = (object: JsonObject, frame: Frame) => Eventually<JsonObject>;

/** More than the API server stores. Each patch can double an object, by copying it into itself. */
const MAX_PATCHED_LENGTH = 8 * 1024 * 1024;

function withinLimit(patched: JsonObject, original: JsonObject): JsonObject {
  if (patched === original || jsonLength(patched, MAX_PATCHED_LENGTH) <= MAX_PATCHED_LENGTH) return patched;
  throw new LimitError(`a patched object holds at most ${MAX_PATCHED_LENGTH} characters`);
}

function compileLoops(specs: MutateForEach[], subject: Subject, site: Site, depth: number): Mutation {
  const loops = specs.map((spec, position) => {
    // Each strategic merge moves its items to the front of their list, so going backwards keeps the order.
    const backwards = spec.order ? spec.order === 'Descending' : spec.patchStrategicMerge !== undefined;
    const loop = compileForEach(spec, site.at(position), { position, depth, backwards });
    return { loop, mutate: compileMutation(spec, subject, loop.site, depth + 1) };
  });
  return (object, frame) => {
    let patched = object;
    const keep = (result: JsonObject): void => {
      patched = result;
    };
    const done = inTurn(loops, ({ loop, mutate }) => {
      // A loop sees the admitted object as the loops before it left it, and its own changes stay out of its sight.
      const current = subject === 'target' || patched === object ? frame : frame.withObject(patched);
      return loop.run(current, (inner) => after(mutate(patched, inner), keep));
    });
    return after(done, () => patched);
  };
}

export function compileMutation(spec: PatchSpec, subject: Subject, site: Site, depth = 0): Mutation {
  const { patchStrategicMerge: strategic = null, patchesJson6902: operations = '', foreach = [] } = spec;
  const patches = Number(strategic !== null) + Number(operations !== '');
  if (foreach.length > 0) {
    if (patches > 0) site.refuse('only one of `foreach`, `patchStrategicMerge`, or `patchesJson6902` is allowed');
    return compileLoops(foreach, subject, site.at('foreach'), depth);
  }
  if (patches !== 1) {
    site.refuse('only one of `patchStrategicMerge` or `patchesJson6902` is allowed, and one is required');
    return (object) => object;
  }
  const patch =
    strategic === null
      ? compileJsonPatch(operations, site.at('patchesJson6902'))
      : compileStrategicPatch(strategic, subject, site.at('patchStrategicMerge'));
  return (object, frame) => frame.step('patch', (inner) => withinLimit(patch(object, inner), object));
}
