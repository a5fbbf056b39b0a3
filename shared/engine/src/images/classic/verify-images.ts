import type { ImageVerification } from '@reeve/api';
import { describeUnmet, type RuleSetting } from '../../classic/rule-setting.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import type { Frame } from '../../evaluation/frame.ts';
import type { Lookups } from '../../lookups.ts';
import type { Pinned, RuleInput, ValidateAction, Verdict } from '../../rule.ts';
import { compileEnforcement } from '../../validate/enforcement.ts';
import { fixedSecrets } from '../access.ts';
import {
  admitsImages,
  answeredFor,
  compileExtractors,
  MAX_IMAGES,
  TOO_MANY_IMAGES,
  type Mention,
} from '../object-images.ts';
import { secretIn } from '../public-keys.ts';
import { attestorsOf, inCurrentForm, keyReferenceOf } from './current-form.ts';
import { compileEntry, type Entry, type ImageResult, type Phase } from './entry.ts';

/** `fault` is a lookup's own error, when that is what the verdict reports. */
type Finding = Pinned & { fault?: Error };
type Task = { entry: Entry; mention: Mention };

/** A refusal comes first, or an image on a silent registry would carry the others in under `Ignore`. */
const PRECEDENCE: readonly Verdict['status'][] = ['fail', 'error', 'pass', 'skip'];

function errorOf(error: unknown, failure: string): Finding {
  const verdict: Verdict = { status: 'error', message: `${failure}: ${(error as Error).message}` };
  return {
    verdict,
    pins: [],
    ...(!(error instanceof EvaluationError) && { fault: new Error(verdict.message, { cause: error }) }),
  };
}

async function checkAll(tasks: Task[], frame: Frame, phase: Phase): Promise<Finding> {
  if (new Set(tasks.map(({ mention }) => mention.text)).size > MAX_IMAGES)
    return { verdict: { status: 'fail', message: TOO_MANY_IMAGES }, pins: [] };
  const findings = await Promise.all(
    tasks.map(({ entry, mention }) =>
      entry.check(mention, frame, phase).then(
        ({ verdict, pin }: ImageResult): Finding => ({ verdict, pins: pin ? [pin] : [] }),
        (error: unknown) => errorOf(error, `failed to verify image ${mention.text}`),
      ),
    ),
  );
  const [deciding] = PRECEDENCE.flatMap((status) => findings.filter(({ verdict }) => verdict?.status === status));
  return { ...deciding, pins: findings.flatMap(({ pins }) => pins) };
}

function secretsOf(entry: ImageVerification): string[] {
  const keys = attestorsOf(inCurrentForm(entry)).flatMap((each) => each.keys ?? []);
  return [...keys.map(keyReferenceOf).flatMap(secretIn), ...(entry.imageRegistryCredentials?.secrets ?? [])];
}

/** A `verifyImages` rule has one result, whatever the number of its images. */
export function compileVerifyImages(written: ImageVerification[], setting: RuleSetting): ValidateAction {
  const { rule, policy, policyName, policyVersion, home, block, variables } = setting;
  const site = block.site.at('verifyImages');
  site.noteRead(['request', 'object']);
  const entries = written.map((each, i) =>
    compileEntry(each, site.at(i), { policyName, ruleName: rule.name, policyVersion, home }),
  );
  const mentionsIn = compileExtractors(rule.imageExtractors, block.site.at('imageExtractors'));

  async function run(input: RuleInput, lookups: Lookups, phase: Phase): Promise<Finding> {
    if (!admitsImages(input)) return { pins: [] };
    try {
      const frame = variables(input, lookups);
      const mentions = answeredFor(await frame.step('images', mentionsIn), input);
      const tasks = entries.flatMap((entry) =>
        mentions.flatMap((mention) => (entry.covers(mention, frame) ? { entry, mention } : [])),
      );
      if (tasks.length === 0) return { pins: [] };
      const { holds, message } = await block.check(frame);
      return holds
        ? await checkAll(tasks, frame, phase)
        : { verdict: { status: 'skip', message: describeUnmet(message) }, pins: [] };
    } catch (error) {
      return errorOf(error, 'failed to verify images');
    }
  }

  const actions = written.flatMap(({ failureAction }) => failureAction ?? []);
  const failureAction = actions.includes('Enforce') ? 'Enforce' : actions[0];
  const overrides = failureAction ? [] : policy.validationFailureActionOverrides;
  return {
    type: 'validate',
    enforcement: compileEnforcement({ failureAction }, { ...policy, validationFailureActionOverrides: overrides }),
    async evaluate(input, lookups) {
      const { verdict, fault } = await run(input, lookups, 'judging');
      if (fault) throw fault;
      return verdict;
    },
    images: {
      pin: (input, lookups) => run(input, lookups, 'pinning'),
      secrets: written.flatMap((each, i) =>
        fixedSecrets(secretsOf(each), home, (message) => site.at(i).refuse(message)),
      ),
    },
  };
}
