import type { BackgroundAction, CompiledPolicy, GenerateAction, Rule } from '@reeve/engine';

/** A rule that workers carry out, after admission. */
export type BackgroundRule = Rule<BackgroundAction>;

export function isBackgroundRule(rule: Rule): rule is BackgroundRule {
  return rule.action.type === 'generate' || rule.action.type === 'mutateExisting';
}

/** Whether it is one of the four kinds that the cleanup service runs. */
export function isDeleting({ kind }: { kind: string }): boolean {
  return /(Cleanup|Deleting)Policy$/.test(kind);
}

/** Includes the rules that only ticks run, which the policy does not list. */
export function backgroundRules(policy: CompiledPolicy | undefined): BackgroundRule[] {
  const scanOf = ({ action }: BackgroundRule): BackgroundRule[] =>
    action.type === 'mutateExisting' && action.scan ? [action.scan] : [];
  return policy?.rules.filter(isBackgroundRule).flatMap((rule) => [rule, ...scanOf(rule)]) ?? [];
}

/** Whether the rule asks to be run for triggers that were there before it. */
export function coversExisting(rule: Rule): boolean {
  return isBackgroundRule(rule) && rule.action.existing;
}

export function isGenerateRule(rule: Rule): rule is Rule<GenerateAction> {
  return rule.action.type === 'generate';
}

/** Whether Reeve keeps a record of the rule's outputs, so that they can follow it. */
export function tracksOutputs(rule: Rule | undefined): boolean {
  return rule?.action.type === 'generate' && rule.action.synchronize;
}

/** The same, for a rule that is known by name and may be gone. */
export function stillTracks(policy: CompiledPolicy | undefined, rule: string): boolean {
  return tracksOutputs(policy?.rules.find(({ name }) => name === rule));
}

function matchesStoredObjects({ matcher }: Rule): boolean {
  const writes = matcher.operations.includes('CREATE') || matcher.operations.includes('UPDATE');
  return writes && matcher.kinds.some(({ subresource }) => subresource === '');
}

/** Whether the rule's outputs follow the present state of a trigger, rather than something that once happened to it. */
export function isSynchronised(rule: Rule): boolean {
  return tracksOutputs(rule) && matchesStoredObjects(rule);
}

/** Whether the rule reads who asked, or how. */
export function readsRequest({ matcher, reads }: Rule): boolean {
  return matcher.readsUser || reads.request.length > 0 || !matcher.operations.includes('CREATE');
}

/**
 * Whether the rule can be evaluated on an existing object. The operation alone has a stand-in there, unless a CEL
 * policy asks for existing objects: its nameless rule then gets a whole request, from nobody.
 */
export function runsWithoutRequest(rule: Rule): boolean {
  const { matcher, reads } = rule;
  const hasStandIn =
    (rule.name === '' && coversExisting(rule)) || reads.request.every(([field]) => field === 'operation');
  // A MutatingPolicy takes an existing object for an UPDATE too.
  const matchesExisting = matcher.operations.includes('CREATE') || exceptsTargets(rule);
  return matchesStoredObjects(rule) && matchesExisting && !matcher.readsUser && hasStandIn;
}

/** Whether ticks and changes of the policy look for triggers of this rule. */
export function isTicked(rule: Rule): boolean {
  return (coversExisting(rule) || isSynchronised(rule)) && runsWithoutRequest(rule);
}

/** Whether a tick covers only the triggers that were created after the rule took effect. */
export function needsStartTime(rule: Rule): boolean {
  return isTicked(rule) && !coversExisting(rule);
}

/** Whether exceptions are asked about each target instead of the trigger, as they are for a MutatingPolicy's nameless rule. */
export function exceptsTargets({ name, action }: Rule): boolean {
  return action.type === 'mutateExisting' && name === '';
}
