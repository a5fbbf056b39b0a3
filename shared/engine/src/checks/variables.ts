import type { PolicySpec, RuleSpec } from '@reeve/api';
import { isJsonObject, type Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';
import { filtersOf, userFieldsOf } from '../match/matcher.ts';
import { innermostVariables } from '../variables/marks.ts';

/** As lenient as Kyverno, so that no policy it accepts is refused: a built-in's name or a call, anywhere in the text. */
const ALWAYS_KNOWN = /request|element|@|image|\w\(/;
const SERVICE_ACCOUNT = /(?<!\.)serviceAccountName(space)?\b/;
const USER = /(?<!\.)(serviceAccountName(space)?|request\.(userInfo|roles|clusterRoles))\b/;
const IN_BACKGROUND =
  'only select variables are allowed in background mode. Set spec.background=false to disable background mode for this policy rule';
const ON_UPDATE =
  'only select variables are allowed in on policy update. Set spec.mutateExistingOnPolicyUpdate=false to disable update policy mode for this policy rule';

type Use = { variable: string; expression: string; site: Site };

function hasBraces(value: Json | undefined): boolean {
  return value !== undefined && JSON.stringify(value).includes('{{');
}

function usesIn(value: Json | undefined, site: Site): Use[] {
  if (!hasBraces(value)) return [];
  if (Array.isArray(value)) return value.flatMap((item, i) => usesIn(item, site.at(i)));
  if (isJsonObject(value))
    return Object.entries(value).flatMap(([k, v]) => [...usesIn(k, site), ...usesIn(v, site.at(k))]);
  return innermostVariables(typeof value === 'string' ? value : '').map((variable) => ({
    variable,
    expression: variable
      .slice(2, -2)
      .replace(/^[-\s]*/, '')
      .replaceAll('"', '')
      .trim(),
    site,
  }));
}

function contextNames(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(contextNames);
  if (!isJsonObject(value)) return [];
  const entries = Array.isArray(value.context) ? value.context.filter(isJsonObject) : [];
  const own = entries.map(({ name }) => name).filter((name) => typeof name === 'string');
  return [
    ...own,
    ...[value.generate, value.mutate, value.validate, value.foreach, value.targets].flatMap(contextNames),
  ];
}

/** Why the rule must be able to run with no request, if it must. */
function requestlessMode({ mutate }: RuleSpec, spec: PolicySpec): string | undefined {
  if (spec.background) return IN_BACKGROUND;
  return mutate && (mutate.mutateExistingOnPolicyUpdate ?? spec.mutateExistingOnPolicyUpdate) ? ON_UPDATE : undefined;
}

function checkWithoutUser(rule: RuleSpec, spec: PolicySpec, uses: Use[], site: Site): void {
  const mode = requestlessMode(rule, spec);
  if (mode === undefined) return;
  for (const side of ['match', 'exclude'] as const) {
    for (const { filter, at } of filtersOf(rule[side])) {
      for (const own of userFieldsOf(filter).map((field) => site.at(side, ...at, field))) {
        own.refuse(`${mode}: invalid variable used at path: ${own.path.replaceAll('.', '/')}`);
      }
    }
  }
  // Kyverno lets a policy with targets read the user, though not the service account.
  const forbidden = spec.rules?.some(({ mutate }) => mutate?.targets?.length) ? SERVICE_ACCOUNT : USER;
  for (const use of uses)
    if (forbidden.test(use.variable)) use.site.refuse(`${mode}: variable ${use.variable} is not allowed`);
}

/** Refuses variables that nothing defines, and those that are out of place. */
export function checkVariables(rule: RuleSpec, spec: PolicySpec, site: Site): void {
  const { context, preconditions, generate, mutate } = rule;
  const validate = rule.validate && { ...rule.validate, message: undefined, cel: undefined };
  // The conditions of an attestation read its predicate, whose fields can have any name.
  const verifyImages = rule.verifyImages?.map((entry) => ({
    ...entry,
    attestations: entry.attestations?.map((each) => ({ ...each, conditions: undefined })),
    validate: undefined,
  }));
  const body = { context, preconditions, generate, mutate, validate, verifyImages } as Json;
  const uses = usesIn(body, site);
  const declared = contextNames(body);
  checkWithoutUser(rule, spec, [...uses, ...usesIn(rule.validate?.message, site.at('validate', 'message'))], site);
  for (const { expression, site: at } of uses) {
    const place = at.path.slice(site.path.length);
    if (declared.some((name) => expression.replace(/^[!([\s]*/, '').startsWith(name))) continue;
    if (/^element(Index)?\d*\b/.test(expression) && !place.includes('.foreach[')) {
      at.refuse(`variable '${expression}' present outside of foreach`);
    }
    const seesTarget = /^\.mutate\.(?!targets\[\d+\]\.(?!context|preconditions))/.test(place);
    if (ALWAYS_KNOWN.test(expression) || SERVICE_ACCOUNT.test(expression)) continue;
    if (seesTarget && /\btarget\b/.test(expression)) continue;
    const reason =
      expression.startsWith('target.') && mutate
        ? 'invalid variables defined at mutate.targets'
        : `variable substitution failed for rule ${rule.name}`;
    at.refuse(
      `policy contains invalid variables: ${reason}: variable ${expression} must match a built-in variable or a context entry`,
    );
  }
}
