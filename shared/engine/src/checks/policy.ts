import type { ClassicPolicy, PolicySpec, RuleSpec } from '@reeve/api';
import { CONTROLLERS_ANNOTATION } from '../classic/autogen/controllers.ts';
import { homeOf } from '../classic/read-policy.ts';
import { Site } from '../evaluation/site.ts';
import type { PolicyProblem } from '../compiled-policy.ts';
import { checkGenerate, checkMutate } from './actions.ts';
import { checkMatch } from './match.ts';
import { checkOverrides } from './overrides.ts';
import { checkPreconditions } from './preconditions.ts';
import { checkValidate } from './validate.ts';
import { checkVariables } from './variables.ts';
import { checkVerifyImages } from './verify-images.ts';

/** A policy's name goes into a label on each output. */
const MAX_NAME_LENGTH = 63;
const RULE_TYPES = 'mutate,validate,generate,verifyImages';

function checkTimeout(seconds: number | undefined, site: Site): void {
  if (seconds === undefined || (seconds >= 1 && seconds <= 30)) return;
  site.refuse(`Invalid value: ${seconds}: the timeout value must be between 1 and 30 seconds`);
}

function checkSettings(spec: PolicySpec, site: Site): void {
  const webhook = spec.webhookConfiguration ?? {};
  const superseded = (field: string, by: string): void =>
    site.at(field).refuse(`Forbidden: remove the deprecated field and use spec.${by} instead`);
  if (spec.failurePolicy && webhook.failurePolicy) superseded('failurePolicy', 'webhookConfiguration.failurePolicy');
  if (spec.webhookTimeoutSeconds !== undefined && webhook.timeoutSeconds !== undefined) {
    superseded('webhookTimeoutSeconds', 'webhookConfiguration.timeoutSeconds');
  }
  if (spec.generateExistingOnPolicyUpdate !== undefined) {
    superseded('generateExistingOnPolicyUpdate', 'generate[*].generateExisting');
  }
  checkTimeout(spec.webhookTimeoutSeconds, site.at('webhookTimeoutSeconds'));
  checkTimeout(webhook.timeoutSeconds, site.at('webhookConfiguration', 'timeoutSeconds'));
  spec.rules?.forEach(({ mutate }, i) => {
    if (!mutate || mutate.targets?.length) return;
    if (!spec.mutateExistingOnPolicyUpdate && !mutate.mutateExistingOnPolicyUpdate) return;
    const reason = `rules[${i}].mutate.targets has to be specified when mutateExistingOnPolicyUpdate is set`;
    site.at('mutateExistingOnPolicyUpdate').refuse(`Forbidden: ${reason}`);
  });
  if (spec.admission) return;
  if (!spec.background)
    site.at('admission').refuse('disabling both admission and background processing is not allowed');
  else if (spec.rules?.some((rule) => rule.generate ?? rule.mutate ?? rule.verifyImages?.length)) {
    site.at('admission').refuse('disabling admission processing is only allowed with validation policies');
  }
}

function checkRuleType(rule: RuleSpec, site: Site): void {
  const { name, generate, mutate, validate, verifyImages } = rule;
  if (rule.imageExtractors && !verifyImages?.length) {
    const reason = 'imageExtractors can only be defined for verifyImages rule';
    site.at('imageExtractors').refuse(`Invalid rule spec for rule '${name}', ${reason}`);
  }
  if (rule.context?.length && validate?.cel) {
    site.at('context').refuse('context variables are not supported for CEL expressions in validate rules');
  }
  if (rule.celPreconditions?.length && !validate?.cel) {
    site.at('celPreconditions').refuse('celPrecondition can only be used with validate.cel');
  }
  const count = [generate, mutate, validate, verifyImages?.length].filter(Boolean).length;
  if (count === 0) site.refuse(`No operation defined in the rule '${name}'.(supported operations: ${RULE_TYPES})`);
  if (count > 1) {
    site.refuse(
      `Multiple operations defined in the rule '${name}', only one operation (${RULE_TYPES}) is allowed per rule`,
    );
  }
}

/** Adds to `problems` what is wrong with a policy of the right shape, as far as that shows without a cluster. */
export function checkPolicy(policy: ClassicPolicy, problems: PolicyProblem[]): void {
  const { metadata, spec } = policy;
  const home = homeOf(policy);
  const head = Site.root('metadata', problems);
  const site = Site.root('spec', problems);
  if (metadata.name.length > MAX_NAME_LENGTH)
    head.at('name').refuse(`Too long: may not be more than ${MAX_NAME_LENGTH} bytes`);
  if (!home && metadata.namespace) head.at('namespace').refuse('A clusterpolicy should not have the namespace defined');
  if (home && spec.validationFailureActionOverrides?.length) {
    const message = 'Forbidden: Use of validationFailureActionOverrides is supported only with ClusterPolicy';
    site.at('validationFailureActionOverrides').refuse(message);
  }
  if (metadata.annotations?.[CONTROLLERS_ANNOTATION] === 'all') {
    const advice = 'remove the annotation or set it to a valid value';
    head.at('annotations').refuse(`Forbidden: Autogen annotation does not support 'all' anymore, ${advice}`);
  }
  checkSettings(spec, site);
  checkOverrides(spec.validationFailureActionOverrides, site.at('validationFailureActionOverrides'));
  const names = new Set<string>();
  for (const [i, rule] of (spec.rules ?? []).entries()) {
    const own = site.at('rules', i);
    if (rule.name === '') own.at('name').refuse('Required value');
    if (names.has(rule.name)) own.at('name').refuse(`Duplicate rule name: '${rule.name}'`);
    names.add(rule.name);
    checkRuleType(rule, own);
    checkMatch(rule, policy, own);
    checkPreconditions(rule.preconditions ?? [], own.at('preconditions'));
    checkVariables(rule, spec, own);
    if (rule.generate) checkGenerate(rule.generate, home, own.at('generate'));
    if (rule.validate) checkValidate(rule.validate, own.at('validate'));
    checkVerifyImages(rule, spec, own);
    if (rule.mutate) checkMutate(rule.mutate, home, own.at('mutate'));
  }
}
