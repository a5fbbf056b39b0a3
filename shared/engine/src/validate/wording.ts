import type { Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileValue } from '../variables/template.ts';

/** For what only words a verdict, and so must not change it: a variable that cannot be resolved gives `undefined`. */
export function compileWording(wording: Json, site: Site): Evaluator<Json | undefined> {
  const { render } = compileValue(wording, site);
  return (frame) => {
    try {
      return render(frame);
    } catch (error) {
      if (error instanceof EvaluationError) return undefined;
      throw error;
    }
  };
}
