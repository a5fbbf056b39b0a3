import type { Json } from '@reeve/json';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { hasAnchor } from './anchor.ts';
import { isSkip } from './mismatch.ts';
import { Place, type Walk } from './place.ts';
import { compileShape } from './shape.ts';

/** `skip` means that a conditional anchor did not hold, so the pattern says nothing about the value. */
export type Fit = 'pass' | 'fail' | 'skip';

/** `undefined` stands for a field that is not there. */
export type Pattern = (value: Json | undefined, frame: Frame) => Fit;

export interface Misfit {
  fit: 'fail' | 'skip';
  /** Such as `/spec/containers/0/image/`. Kyverno gives none if the field of some anchor was nowhere to be seen. */
  path: string | undefined;
  reason(): string;
}

/** Gives `undefined` for a value that fits. */
export type Comparison = (value: Json | undefined) => Misfit | undefined;

/**
 * Kyverno's overlay patterns, with every anchor. The keys of labels and annotations may hold wildcards. The evaluator
 * resolves all of the pattern's variables, so one that cannot be resolved is an error whatever the value.
 */
export function compileComparison(pattern: Json, site: Site): Evaluator<Comparison> {
  const slots: Evaluator[] = [];
  const shape = compileShape(pattern, Place.root(site, slots));
  const watches = hasAnchor(pattern, (type) => type === 'condition' || type === 'existence');
  const missesAnchor = (value: Json | undefined, { values }: Walk): boolean => {
    const sightings = new Map<string, boolean>();
    shape(value, { values, sightings });
    return [...sightings.values()].includes(false);
  };
  const comparing =
    (walk: Walk): Comparison =>
    (value) => {
      const mismatch = shape(value, walk);
      if (!mismatch) return undefined;
      const path = `/${mismatch.path}`;
      return {
        fit: isSkip(mismatch) ? 'skip' : 'fail',
        path: watches && mismatch.kind === 'differs' && missesAnchor(value, walk) ? undefined : path,
        reason: () => mismatch.explain(path),
      };
    };
  if (slots.length > 0) return (frame) => comparing({ values: slots.map((render) => render(frame)) });
  const fixed = comparing({ values: [] });
  return () => fixed;
}

/** For callers that need no reasons. */
export function compilePattern(pattern: Json, site: Site): Pattern {
  const comparisonIn = compileComparison(pattern, site);
  return (value, frame) => comparisonIn(frame)(value)?.fit ?? 'pass';
}
