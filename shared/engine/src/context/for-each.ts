import type { Conditions, ContextEntry } from '@reeve/api';
import type { Json } from '@reeve/json';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import { compileLookup } from '../variables/query.ts';
import { compileBlock } from './block.ts';

export interface ForEach {
  /** For compiling the body. */
  site: Site;
  /** Visits each element that is not null and meets the preconditions. */
  run(frame: Frame, visit: (frame: Frame) => Eventually<void>): Eventually<void>;
}

export interface LoopOptions {
  /** Its place among its siblings. */
  position: number;
  /** How many loops lie around it: the number in `element0` and `elementIndex0`. */
  depth: number;
  backwards: boolean;
}

/** Gives a loop's body its element and index, by their plain names and by those that inner loops leave in sight. */
export function elementBinder(position: number, depth: number): (frame: Frame, element: Json, index: number) => Frame {
  const [elementName, indexName] = [`element${depth}`, `elementIndex${depth}`];
  return (frame, element, index) =>
    frame
      .turn(`element ${position} ${index}`)
      .bind('element', element)
      .bind('elementIndex', index)
      .bind(elementName, element)
      .bind(indexName, index);
}

export function compileForEach(
  spec: { list?: string; context?: ContextEntry[]; preconditions?: Conditions },
  site: Site,
  { position, depth, backwards }: LoopOptions,
): ForEach {
  if (!spec.list) site.at('list').refuse('a list is required for foreach');
  const listOf = compileLookup(spec.list || '`[]`', site.at('list'));
  const block = compileBlock(spec, site);
  const withElement = elementBinder(position, depth);
  return {
    site: block.site,
    run: (frame, visit) =>
      after(frame.step(`list ${position}`, listOf), (list) => {
        const elements = Array.isArray(list) ? list : [list];
        return inTurn(elements, (_, turn) => {
          const index = backwards ? elements.length - 1 - turn : turn;
          const element = elements[index] ?? null;
          if (element === null) return undefined;
          const inner = block.enter(withElement(frame, element, index));
          return after(block.check(inner), ({ holds }) => (holds ? visit(inner) : undefined));
        });
      }),
  };
}
