import type { ImageValidatingPolicy } from '@reeve/api';
import type { Expression } from '../../cel/activation.ts';
import { autogenStatus, podControllerVariants, readingTemplate } from '../../cel/autogen.ts';
import { assemblePolicy, homeOf, requireResourceRules } from '../../cel/policy.ts';
import { compileSetting, type CelSetting } from '../../cel/rule-setting.ts';
import { isPolicyError, Scope } from '../../cel/scope.ts';
import { compileValidations, enforcementOf } from '../../cel/validating-policy.ts';
import { after } from '../../evaluation/eventually.ts';
import type { Compilation, PolicyProblem } from '../../compiled-policy.ts';
import type { ImageChecks, Pin, Pinned, Rule, RuleInput, ValidateAction, Verdict } from '../../rule.ts';
import { describeImage } from '../../variables/images.ts';
import { accessOf, checkProviders, fixedSecrets, withSecrets } from '../access.ts';
import {
  admitsImages,
  answeredFor,
  containerImages,
  judgesOnlyChanges,
  MAX_IMAGES,
  TOO_MANY_IMAGES,
} from '../object-images.ts';
import { versionOf } from '../policy-version.ts';
import { compileAttestor } from './attestors.ts';
import { examinationOf, imageEnvironment } from './environment.ts';
import { withEphemeralContainers } from './ephemeral-containers.ts';
import { Examination, type ImagePlan } from './examination.ts';
import { compileReferences } from './references.ts';

type Spec = ImageValidatingPolicy['spec'];
type Judgement = { verdict: Verdict; restsOnMemory: boolean };

const DEFAULTS = { mutateDigest: true, verifyDigest: true, required: true };
const MAX_HINTS = 3;

const failure = (message: string): Verdict => ({ status: 'fail', message });
const namesOf = (entries: readonly { name: string }[] = []): string[] => entries.map(({ name }) => name);

function compilePlan(spec: Spec, scope: Scope, policyVersion: string): ImagePlan {
  const { credentials, images = [], attestors = [], attestations = [] } = spec;
  const refuse = (message: string): void => scope.at('credentials', 'secrets').refuse(message);
  checkProviders(credentials, scope.at('credentials'));
  return {
    policyVersion,
    access: withSecrets(
      accessOf({ ...credentials, secrets: [] }, scope.home),
      fixedSecrets(credentials?.secrets ?? [], scope.home, refuse),
    ),
    covers: compileReferences(spec.matchImageReferences, scope),
    extractors: new Map(
      images.map(({ name, expression }, i) => [
        name,
        scope.at('images', i, 'expression').expression(expression, 'list<string>'),
      ]),
    ),
    attestors: new Map(attestors.map((each, i) => [each.name, compileAttestor(each, scope.at('attestors', i))])),
    attestations: new Map(attestations.map((each) => [each.name, each])),
  };
}

function imagesAnsweredFor({ images }: Examination, input: RuleInput): string[] {
  const all = [...new Set(Object.values(images).flat())];
  if (!judgesOnlyChanges(input)) return all;
  const mentions = containerImages(input);
  const changed = new Set(answeredFor(mentions, input).map(({ text }) => text));
  return all.filter((image) => changed.has(image) || !mentions.some(({ text }) => text === image));
}

function compileJudgement(spec: Spec, { scope, unmet }: CelSetting): Expression<Judgement> {
  const { mutateDigest, verifyDigest, required } = spec.validationConfigurations ?? DEFAULTS;
  const validate = compileValidations(spec, scope);
  const judge: Expression<Verdict> = (activation) => {
    const { input } = activation;
    const examination = examinationOf(activation);
    const images = imagesAnsweredFor(examination, input);
    if (images.length === 0 && judgesOnlyChanges(input)) return { status: 'skip', message: 'no image has changed' };
    if (images.length > MAX_IMAGES) return failure(TOO_MANY_IMAGES);
    const loose = verifyDigest ? images.find((image) => !image.includes('@')) : undefined;
    if (loose !== undefined) {
      // If it could not be pinned because its registry is silent, that is for failurePolicy to decide.
      if (mutateDigest) examination.digestOf(loose);
      return failure(`image ${loose} does not have a digest`);
    }
    const verdict = validate(activation);
    const unverified =
      required && verdict.status === 'pass' ? images.find((image) => !examination.checked.get(image)) : undefined;
    if (unverified === undefined) return verdict;
    if (examination.checked.has(unverified))
      return failure(`image ${unverified} failed signature or attestation verification`);
    return failure(`image ${unverified} is not verified: no policy performed a signature or attestation check on it`);
  };
  return (activation) => {
    const examination = examinationOf(activation);
    try {
      const verdict = unmet(activation) ?? judge(activation);
      const hints = verdict.status === 'fail' ? [...examination.problems].slice(0, MAX_HINTS) : [];
      return { verdict: hints.length > 0 ? { ...verdict, hints } : verdict, restsOnMemory: examination.restsOnMemory };
    } catch (error) {
      if (!isPolicyError(error)) throw error;
      return {
        verdict: { status: 'error', message: `failed to evaluate policy: ${error.message}` },
        restsOnMemory: false,
      };
    }
  };
}

/** As in Kyverno, only the images of containers are pinned. */
function compilePinning({ scope, unmet }: CelSetting, plan: ImagePlan): ImageChecks['pin'] {
  return async (input, lookups, waivers) => {
    const pins: Pin[] = [];
    const pinAll = async (): Promise<void> => {
      const loose = await scope.run(
        input,
        lookups,
        (activation) =>
          answeredFor(unmet(activation) ? [] : containerImages(input), input).flatMap(({ text, pointer }) => {
            const { reference, digest } = describeImage(text, activation.settings);
            // Under a name that the policy does not select, the image would go unverified.
            const name = digest ? undefined : [reference, text].find(plan.covers);
            return name === undefined ? [] : { reference: name, pointer };
          }),
        { waivers },
      );
      if (new Set(loose.map(({ reference }) => reference)).size > MAX_IMAGES) return;
      const settled = await Promise.allSettled(
        loose.map(async ({ reference, pointer }) => {
          const answer = await scope.run(input, lookups, (activation) => examinationOf(activation).digestOf(reference));
          if ('problem' in answer)
            throw new Error(`failed to resolve digest for image ${reference}: ${answer.problem}`);
          pins.push({ pointer, image: `${reference}@${answer.digest}` });
        }),
      );
      for (const each of settled) if (each.status === 'rejected') throw each.reason as Error;
    };
    return pinAll().then(
      (): Pinned => ({ pins }),
      (error: Error): Pinned => ({
        pins,
        verdict: { status: 'error', message: `failed to update digest: ${error.message}` },
      }),
    );
  };
}

function compileRule(written: Spec, root: Scope, policyVersion: string, madeFrom?: string): Rule {
  const spec = {
    ...written,
    matchConstraints: written.matchConstraints && withEphemeralContainers(written.matchConstraints),
  };
  const setting = compileSetting(
    spec,
    root
      .declaring('attestors', namesOf(spec.attestors))
      .declaring('attestations', namesOf(spec.attestations))
      .examining((activation, fresh) => new Examination(plan, activation, fresh)),
  );
  const { scope } = setting;
  const plan = compilePlan(spec, scope, policyVersion);
  const judge = compileJudgement(spec, setting);
  const enforcement = enforcementOf(spec.validationActions);
  // A refusal never rests on memory, so an image that has just been signed gets in at once.
  const evaluate: ValidateAction['evaluate'] = (input, lookups, waivers) => {
    if (!admitsImages(input)) return undefined;
    return after(scope.run(input, lookups, judge, { waivers }), ({ verdict, restsOnMemory }) => {
      if (verdict.status === 'pass' || !restsOnMemory) return verdict;
      return after(scope.run(input, lookups, judge, { waivers, fresh: true }), (second) => second.verdict);
    });
  };
  const pins = (spec.validationConfigurations ?? DEFAULTS).mutateDigest && spec.evaluation?.mode !== 'JSON';
  const secrets = [...plan.attestors.values()].flatMap(({ keySecrets, pullSecrets }) => [
    ...keySecrets,
    ...pullSecrets,
  ]);
  const images = {
    secrets: [...(plan.access.secrets ?? []), ...secrets],
    ...(pins && { pin: compilePinning(setting, plan) }),
  };
  return setting.rule(
    { type: 'validate', enforcement: () => enforcement, evaluate, images },
    { madeFrom, skipBackgroundRequests: false },
  );
}

export function compileImageValidatingPolicy(policy: ImageValidatingPolicy): Compilation {
  const { spec, metadata } = policy;
  const problems: PolicyProblem[] = [];
  const home = homeOf(policy);
  const root = (): Scope => Scope.root(imageEnvironment(home), problems, home);
  const version = versionOf(metadata);
  const variants = podControllerVariants(spec).map((variant) => ({ ...variant, spec: readingTemplate(spec, variant) }));
  const rules = [
    compileRule(spec, root(), version),
    ...variants.map((variant) => compileRule(variant.spec, root(), version, '')),
  ];
  requireResourceRules(spec, root());
  return assemblePolicy(policy, rules, problems, { autogen: autogenStatus(variants) });
}
