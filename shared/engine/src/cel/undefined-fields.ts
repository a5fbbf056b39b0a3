import { nearestName, resolveSchema, type KindRef, type KindSchema, type KubeObject } from '@reeve/api';
import { memberAt, ownValue } from '@reeve/json';
import type { Lookups } from '../lookups.ts';
import { isClassic } from '../policy-family.ts';
import type { CompiledPolicy } from '../compiled-policy.ts';
import type { FieldPath, Rule } from '../rule.ts';

interface Sources extends Pick<Lookups, 'resolveKinds'> {
  schemaOf(kind: KindRef): Promise<KindSchema | undefined>;
}

/** Where a path leaves a schema, and the fields that are there instead. */
type Departure = { depth: number; known: string[] };

/** Past this many kinds a rule is about objects in general, and each would cost a download. */
const MAX_KINDS = 8;

function departureOf(path: FieldPath, kind: KindSchema): Departure | undefined {
  let schema = kind.root;
  for (const [depth, name] of path.entries()) {
    const { properties } = schema;
    if (!properties || schema['x-kubernetes-preserve-unknown-fields']) return undefined;
    const field = ownValue(properties, name);
    if (!field) return { depth, known: Object.keys(properties) };
    schema = resolveSchema(field, kind).schema;
  }
  return undefined;
}

/** A field that one of the rule's kinds has is no mistake. */
function describeUndefined(path: FieldPath, schemas: readonly KindSchema[]): string[] {
  const departures = schemas.flatMap((schema) => departureOf(path, schema) ?? []);
  const [deepest] = departures.sort((left, right) => right.depth - left.depth);
  if (!deepest || departures.length < schemas.length) return [];
  const name = path[deepest.depth] ?? '';
  const nearest = nearestName(name, deepest.known);
  const holder = ['object', ...path.slice(0, deepest.depth)].join('.');
  return [`undefined field '${name}'; ${holder} has no such field${nearest ? `: did you mean "${nearest}"?` : ''}`];
}

function validatesWithCel(rule: Rule, policy: CompiledPolicy, { spec }: KubeObject): boolean {
  if (rule.action.type !== 'validate' || rule.madeFrom !== undefined || policy.mode === 'JSON') return false;
  if (!isClassic(policy.ref)) return true;
  const written = [memberAt(spec, 'rules')].flat().find((one) => memberAt(one, 'name') === rule.name);
  return memberAt(written, 'validate', 'cel') !== undefined;
}

/** Warns of the fields that a policy's CEL reads of `object`, and that no kind which it matches has. */
export async function undefinedFields(policy: CompiledPolicy, raw: KubeObject, sources: Sources): Promise<string[]> {
  const warnings = new Set<string>();
  for (const rule of policy.rules.filter((candidate) => validatesWithCel(candidate, policy, raw))) {
    // The object of a subresource is of another kind than its parent, and that of a Pod's containers is the Pod.
    const selectors = rule.matcher.kinds.filter(({ subresource }) => subresource !== 'ephemeralcontainers');
    if (rule.reads.object.length === 0 || selectors.some(({ subresource }) => subresource !== '')) continue;
    const kinds = (await Promise.all(selectors.map(async (selector) => sources.resolveKinds(selector)))).flat();
    if (kinds.length > MAX_KINDS) continue;
    const found = await Promise.all(kinds.map((kind) => sources.schemaOf(kind)));
    const schemas = found.filter((schema) => schema !== undefined);
    if (schemas.length < kinds.length) continue;
    for (const text of rule.reads.object.flatMap((path) => describeUndefined(path, schemas))) {
      warnings.add(rule.name === '' ? text : `rule ${rule.name}: ${text}`);
    }
  }
  return [...warnings];
}
