import {
  describeObject,
  joinApiVersion,
  kindKey,
  nearestName,
  refOf,
  splitApiVersion,
  type KindRef,
  type KubeObject,
} from '@reeve/api';
import { selectsKind, type KindSelector, type ServedKind } from '@reeve/engine';
import * as z from 'zod';
import { parseFormat, type Warn } from '../formats/format.ts';
import { BUILT_IN_KINDS } from './built-in-kinds.ts';

export type KnownKind = ServedKind & { namespaced: boolean };

const definitionSchema = z.object({
  spec: z.object({
    group: z.string(),
    scope: z.string().optional(),
    names: z.object({ kind: z.string(), plural: z.string() }),
    versions: z.array(z.object({ name: z.string() })),
  }),
});

function guessPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (singular === 'endpoints') return singular;
  if (singular.endsWith('s')) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}

const BUILT_IN = Object.entries(BUILT_IN_KINDS).flatMap(([apiVersion, names]) =>
  names.split(/\s+/).map((name): KnownKind => {
    const kind = name.replace('*', '');
    return { apiVersion, kind, plural: guessPlural(kind), namespaced: kind === name };
  }),
);
const BUILT_IN_BY_KEY = new Map(BUILT_IN.map((known) => [kindKey(known), known]));

/** No policy matches a misspelt kind, so such a resource would pass them all in silence. */
export function warnOfMisspeltKinds(objects: readonly KubeObject[], warn: Warn): void {
  for (const object of objects.filter((each) => !BUILT_IN_BY_KEY.has(kindKey(each)))) {
    const { apiVersion, kind } = object;
    const siblings = BUILT_IN.filter((known) => known.apiVersion === apiVersion).map((known) => known.kind);
    const meant = nearestName(kind.normalize('NFKC'), siblings);
    if (meant) warn(`${describeObject(refOf(object))}: ${apiVersion} has no such kind (did you mean "${meant}"?)`);
  }
}

/** The kinds that a CustomResourceDefinition serves. Any other object defines none. */
export function kindsDefinedBy(object: KubeObject): KnownKind[] {
  if (object.kind !== 'CustomResourceDefinition') return [];
  const origin = `CustomResourceDefinition ${object.metadata.name}`;
  const { group, scope, names, versions } = parseFormat(definitionSchema, object, origin).spec;
  return versions.map(({ name }) => ({
    apiVersion: joinApiVersion(group, name),
    ...names,
    namespaced: scope !== 'Cluster',
  }));
}

/** Stands in for discovery. A kind that is neither built in nor given is namespaced, and its plural is a guess. */
export class KindTable {
  readonly #given: ReadonlyMap<string, KnownKind>;
  readonly #served: readonly KnownKind[];

  /** `seen` are the kinds of the objects at hand, which count as served. */
  constructor(given: readonly KnownKind[], seen: readonly KindRef[]) {
    this.#given = new Map(given.map((known) => [kindKey(known), known]));
    const all = [...seen.map((kind) => this.describe(kind)), ...given, ...BUILT_IN];
    this.#served = [...new Map(all.map((known) => [`${known.apiVersion}/${known.kind}`, known])).values()];
  }

  describe({ apiVersion, kind }: KindRef): KnownKind {
    const key = kindKey({ apiVersion, kind });
    const known = this.#given.get(key) ?? BUILT_IN_BY_KEY.get(key);
    return { apiVersion, kind, plural: known?.plural ?? guessPlural(kind), namespaced: known?.namespaced ?? true };
  }

  select(selector: KindSelector): KnownKind[] {
    return this.#served.filter(({ apiVersion, kind, plural }) =>
      selectsKind(selector, { ...splitApiVersion(apiVersion), kind, plural, subresource: selector.subresource }),
    );
  }

  /** An object of a namespaced kind that names no namespace is in `default`. */
  place(object: KubeObject): KubeObject {
    if (object.metadata.namespace || !this.describe(object).namespaced) return object;
    return { ...object, metadata: { ...object.metadata, namespace: 'default' } };
  }
}
