import { POLICY_ANNOTATION, type Clues } from '@reeve/adapters';
import { CONSTRAINT_PROFILE, constraintProfileSpecSchema, REEVE_GROUP, type ConstraintProfileSpec } from '@reeve/api';
import { Mirror } from '@reeve/kube';
import { feedWhileDefined, type Watcher } from '@reeve/machines';
import type { Runtime } from '@reeve/runtime';
import * as z from 'zod';
import type { Settings } from '../settings.ts';

const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadataOnly: true };

/** What the cluster and the settings say about which kinds hold constraints. */
export class LiveClues {
  readonly #settings: Settings;
  readonly #definitions: Mirror<{ isPolicy: boolean }>;
  readonly #profiles: Mirror<ConstraintProfileSpec | null>;

  /** `onChange` is given the name of the CRD, if it was one that changed. */
  constructor(settings: Settings, watch: Watcher, { log, lifetime }: Runtime, onChange: (definition?: string) => void) {
    this.#settings = settings;
    const onListed = (): void => onChange();
    this.#definitions = new Mirror({
      project: ({ metadata }) => ({ isPolicy: metadata.annotations?.[POLICY_ANNOTATION] === 'true' }),
      onChange: (key) => onChange(key.slice(1)),
      onListed,
    });
    this.#profiles = new Mirror({
      project({ metadata, spec }) {
        const { data, error } = constraintProfileSpecSchema.safeParse(spec);
        if (error)
          log.warn({ profile: metadata.name, problem: z.prettifyError(error) }, 'a ConstraintProfile cannot be used');
        return data ?? null;
      },
      onChange: onListed,
      onListed,
    });
    const { apiVersion, kind, plural } = CONSTRAINT_PROFILE;
    watch(DEFINITIONS, this.#definitions, lifetime);
    const feed = { definition: `${plural}.${REEVE_GROUP}`, query: { apiVersion, kind }, sink: this.#profiles };
    feedWhileDefined([feed], watch, lifetime.signal);
  }

  get synced(): boolean {
    return this.#definitions.synced && this.#profiles.synced;
  }

  isDefined(name: string): boolean {
    return this.#definitions.get({ name }) !== undefined;
  }

  current(): Clues {
    const { additionalPolicyGroups: groups, additionalNameHints: hints, checkCrdAnnotations } = this.#settings;
    const annotated = [...this.#definitions.entries].filter(([, { isPolicy }]) => isPolicy && checkCrdAnnotations);
    const profiles = [...this.#profiles.entries].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, spec]) => spec ?? []);
    return { profiles, annotated: new Set(annotated.map(([key]) => key.slice(1))), groups, hints };
  }
}
