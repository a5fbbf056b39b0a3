import type { ClassicPolicy, GenerateSpec, MutateSpec, RuleSpec } from '@reeve/api';
import { compileBlock } from '../context/block.ts';
import { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileVerifyImages } from '../images/classic/verify-images.ts';
import { versionOf } from '../images/policy-version.ts';
import { compileMatcher, runsInBackground } from '../match/matcher.ts';
import type { Action, FieldPath, Rule } from '../rule.ts';
import { compileValidate } from '../validate/compile-validate.ts';
import { ignoresTrigger, inputReads } from '../variables/reads.ts';
import { resolveReferences } from '../variables/references.ts';
import { compileGenerate, destinationOf, fixedKinds, orphans, patternsOf } from './generate.ts';
import { compileMutateExisting } from './mutate-existing.ts';
import { compileMutate } from './mutate.ts';
import { homeOf } from './read-policy.ts';
import { compileReportProperties } from './report-properties.ts';
import { guarded, type RuleSetting } from './rule-setting.ts';

function generateAction(generate: GenerateSpec, setting: RuleSetting): Action {
  return {
    type: 'generate',
    synchronize: generate.synchronize ?? false,
    existing: generate.generateExisting ?? setting.policy.generateExisting ?? false,
    orphan: orphans(generate),
    destination: destinationOf(generate),
    outputKinds: patternsOf(generate).flatMap(({ pattern }) => fixedKinds(pattern)),
    evaluate: guarded(setting, compileGenerate(generate, setting.block.site.at('generate'))),
  };
}

function mutateAction(mutate: MutateSpec, setting: RuleSetting): Action {
  const site = setting.block.site.at('mutate');
  if (!mutate.targets?.length)
    return { type: 'mutate', reinvoke: false, evaluate: guarded(setting, compileMutate(mutate, site)) };
  return {
    type: 'mutateExisting',
    existing: mutate.mutateExistingOnPolicyUpdate ?? setting.policy.mutateExistingOnPolicyUpdate ?? false,
    evaluate: guarded(setting, compileMutateExisting(mutate, site)),
  };
}

function compileAction(setting: RuleSetting): Action {
  const { generate, validate, verifyImages = [], mutate = {} } = setting.rule;
  if (verifyImages.length > 0) return compileVerifyImages(verifyImages, setting);
  if (validate) return compileValidate(validate, setting);
  return generate ? generateAction(generate, setting) : mutateAction(mutate, setting);
}

export function compileRule(written: RuleSpec, owner: ClassicPolicy, site: Site): Rule {
  const { spec: policy, metadata } = owner;
  const home = homeOf(owner);
  const rule = resolveReferences(written, site);
  const identity = { name: written.name, home, inBackground: runsInBackground(written) };
  const reads = new Set<FieldPath>();
  const block = compileBlock(rule, site.collectingInto(reads));
  const matcher = compileMatcher(written, home);
  const variables: RuleSetting['variables'] = (input, lookups) => block.enter(Frame.root(identity, input, lookups));
  const setting = {
    rule,
    policy,
    policyName: metadata.name,
    policyVersion: versionOf(metadata),
    home,
    matcher,
    block,
    variables,
  };
  const action = compileAction(setting);
  return {
    name: written.name,
    matcher,
    variables,
    properties: compileReportProperties(setting),
    conditions: guarded<true>(setting, () => true),
    action,
    reads: inputReads(reads, matcher),
    ignoresTrigger: ignoresTrigger(reads),
    skipBackgroundRequests: rule.skipBackgroundRequests,
  };
}
