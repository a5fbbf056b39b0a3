import { pinImages, type RuleResult } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import { deny, type Answer } from './answer.ts';
import { redacted, type Hearing } from './hearing.ts';
import { validationDenial } from './messages.ts';
import type { Step } from './selection.ts';

/**
 * Gives the object with digests added to its images, or the refusal. What does not refuse it here is neither counted
 * nor reported: the same rules say it again when they validate.
 */
export async function pin(
  steps: readonly Step[],
  object: JsonObject,
  hearing: Hearing,
): Promise<{ object: JsonObject } | { refusal: Answer }> {
  const { input, feed, dryRun } = hearing;
  const startedAt = performance.now();
  const pinning = await pinImages(steps, { ...input, object }, hearing);
  const stepOf = ({ policy }: RuleResult): Step | undefined => steps.find((step) => step.policy === policy);
  const refuses = (result: RuleResult): boolean =>
    result.enforcement?.deny === true && (result.status === 'fail' || stepOf(result)?.failurePolicy === 'Fail');
  const violations = redacted(pinning.results.filter(refuses), hearing);
  if (violations.length === 0) return pinning;
  for (const result of violations) {
    const step = stepOf(result);
    step?.meters[step.rules.indexOf(result.rule)]?.(result.status, (performance.now() - startedAt) / 1000, dryRun);
  }
  hearing.witness?.(violations);
  feed.publish({ input, results: violations, blocked: true });
  return { refusal: deny(validationDenial(violations, input)) };
}
