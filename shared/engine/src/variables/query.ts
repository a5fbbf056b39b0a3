import { compileExpression, JmespathError, JmespathLimitError, type Expression } from '@reeve/jmespath';
import type { Json } from '@reeve/json';
import { withBoundedCache } from '../evaluation/bounded-cache.ts';
import { EvaluationError, LimitError } from '../evaluation/evaluation-error.ts';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { markVariables, splitMarked, type Marked, type Variable } from './marks.ts';
import { prepareSplice, UNKNOWN_NAME } from './splice.ts';

/** A JMESPath expression, applied to a value or to the variables of the frame. */
type Query = (frame: Frame, root: Json | Frame) => Json;

const compileSpliced = withBoundedCache(compileExpression);

function compileExample(example: string, source: string, site: Site): Expression {
  try {
    return compileExpression(example);
  } catch (error) {
    if (!(error instanceof JmespathError)) throw error;
    site.refuse(`invalid JMESPath query ${source}: ${error.message}`);
    return compileExpression('`null`');
  }
}

function compileQuery(marked: Marked, source: string, site: Site): { query: Query; reads: Expression['reads'] } {
  const nested = splitMarked(marked).filter((part) => typeof part !== 'string');
  const values = new Map(nested.map((variable) => [variable, compileVariable(variable, marked.variables, site)]));
  const splice = nested.length > 0 ? prepareSplice(marked) : undefined;
  const example = compileExample(splice?.example ?? marked.text, source, site);
  const { path } = site;
  const query: Query = (frame, root) => {
    try {
      const spliced = splice?.write((variable) => values.get(variable)?.(frame) ?? null);
      return (spliced === undefined ? example : compileSpliced(spliced)).evaluate(root, frame);
    } catch (error) {
      if (!(error instanceof JmespathError)) throw error;
      const Failure = error instanceof JmespathLimitError ? LimitError : EvaluationError;
      throw new Failure(`failed to resolve ${source} at path ${path}: ${error.message}`, { cause: error });
    }
  };
  return { query, reads: example.reads };
}

function overVariables(marked: Marked, source: string, site: Site, rootOf = (frame: Frame) => frame): Evaluator {
  const { query, reads } = compileQuery(marked, source, site);
  for (const path of reads) {
    const unknown = path.findIndex((name) => name.includes(UNKNOWN_NAME));
    site.noteRead(unknown < 0 ? path : path.slice(0, unknown));
  }
  return (frame) => query(frame, rootOf(frame));
}

export function compileVariable({ source, body }: Variable, variables: readonly Variable[], site: Site): Evaluator {
  if (body !== '@') return overVariables({ text: body, variables }, source, site);
  if (site.current === undefined) site.refuse('variable @ is allowed only within patchStrategicMerge');
  return overVariables({ text: site.current ?? '`null`', variables }, source, site);
}

/** At the admission of a DELETE, Kyverno shows the old object as `request.object` only within `{{ }}`. */
function outsideBraces(frame: Frame): Frame {
  return frame.input.request?.operation === 'DELETE' && !frame.inBackground ? frame.withObject(null) : frame;
}

/** For a field that holds a bare expression over the variables, such as `list`. */
export function compileLookup(source: string, site: Site): Evaluator {
  return overVariables(markVariables(source, site), source, site, outsideBraces);
}

/** For a `jmesPath` that reshapes a value. */
export function compileTransform(source: string, site: Site): (frame: Frame, value: Json) => Json {
  return compileQuery(markVariables(source, site), source, site).query;
}
