import type { ClassicPolicy, MatchSpec, PatchSpec, ResourceFilter, RuleSpec, ValidateSpec } from '@reeve/api';
import { isJsonObject, mapTexts, type Json } from '@reeve/json';
import { kindsOf } from '../../match/matcher.ts';
import { controllersOf, CRON_JOBS, namesPod, type ControllerGroup } from './controllers.ts';

const MAX_NAME_LENGTH = 63;
const POD_FIELD = /(request\.(?:object|oldObject))\.(?=spec|metadata)/g;
const POD_FIELD_IN_CEL = /(object|oldObject)\.(?=spec|metadata)/g;
const REFERENCE_TO_PATTERN = /(?<!\\)\$\([^\s$]*?(?:pattern|anyPattern\/\d+)(?=\/)/g;

export interface ControllerRule {
  rule: RuleSpec;
  /** The place in `spec.rules` of the rule that it was made from. */
  source: number;
}

export function isAutogenName(name: string): boolean {
  return name.startsWith('autogen-');
}

function inTemplate(pattern: Json, { templatePath }: ControllerGroup): Json {
  return templatePath.reduceRight<Json>((inner, field) => ({ [field]: inner }), pattern);
}

/** An empty `resources` is written out, as it is in Kyverno's status. */
function retarget(spec: MatchSpec, group: ControllerGroup): MatchSpec {
  const convert = <T extends ResourceFilter>(filter: T, applies: boolean): T => ({
    ...filter,
    resources: { ...filter.resources, ...(applies && { kinds: group.kinds }) },
  });
  const inList = (filter: ResourceFilter): ResourceFilter =>
    convert(filter, group === CRON_JOBS || namesPod(filter.resources?.kinds));
  const own = convert(spec, namesPod(spec.resources?.kinds));
  return { ...own, any: spec.any?.map(inList), all: spec.all?.map(inList) };
}

function movePatch<T extends PatchSpec>(spec: T, group: ControllerGroup): T {
  const { patchStrategicMerge: patch = null, foreach } = spec;
  if (patch !== null) return { ...spec, patchStrategicMerge: inTemplate(patch, group) };
  return { ...spec, foreach: foreach?.map((inner) => movePatch(inner, group)) };
}

/** The patterns of a `foreach` describe its elements, and so stay where they are. */
function movePatterns(spec: ValidateSpec, group: ControllerGroup): ValidateSpec {
  const { pattern, anyPattern, message } = spec;
  return {
    ...spec,
    message: message?.replace(REFERENCE_TO_PATTERN, `$&/${group.templatePath.join('/')}`),
    pattern: isJsonObject(pattern) || typeof pattern === 'string' ? inTemplate(pattern, group) : pattern,
    anyPattern: Array.isArray(anyPattern) ? anyPattern.map((one) => inTemplate(one, group)) : anyPattern,
  };
}

function forControllers(rule: RuleSpec, group: ControllerGroup): RuleSpec {
  const { name, match, exclude, mutate, validate } = rule;
  const moved = {
    ...rule,
    name: `${group.prefix}${name}`.slice(0, MAX_NAME_LENGTH),
    match: retarget(match, group),
    exclude: exclude && retarget(exclude, group),
    mutate: mutate && movePatch(mutate, group),
    validate: validate && movePatterns(validate, group),
  };
  const field = validate?.cel ? POD_FIELD_IN_CEL : POD_FIELD;
  const replacement = `$1.${group.templatePath.join('.')}.`;
  return mapTexts(moved, (text) => text.replace(field, replacement));
}

function hasJsonPatch({ patchesJson6902, foreach = [] }: PatchSpec): boolean {
  return Boolean(patchesJson6902) || foreach.some(hasJsonPatch);
}

function isAboutPods({ name, match, exclude, mutate }: RuleSpec): boolean {
  if (isAutogenName(name) || (mutate && (mutate.targets?.length || hasJsonPatch(mutate)))) return false;
  const excluded = kindsOf(exclude);
  return namesPod(kindsOf(match)) && (excluded.length === 0 || namesPod(excluded));
}

/** The rules that hold the templates of Pod controllers to what the policy asks of Pods. */
export function controllerRules(policy: ClassicPolicy): ControllerRule[] {
  const groups = controllersOf(policy);
  return (policy.spec.rules ?? []).flatMap((rule, source) =>
    isAboutPods(rule) ? groups.map((group) => ({ rule: forControllers(rule, group), source })) : [],
  );
}
