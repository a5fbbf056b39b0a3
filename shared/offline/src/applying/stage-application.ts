import type { KubeObject } from '@reeve/api';
import { familyOf, type CompiledPolicy, type Lookups } from '@reeve/engine';
import { isJsonObject, type Json } from '@reeve/json';
import { fileLookups, withParamsAnywhere } from '../cluster/file-lookups.ts';
import { kindsDefinedBy, KindTable, warnOfMisspeltKinds } from '../cluster/kind-table.ts';
import { manifestsAt } from '../files/find.ts';
import { readResources } from '../files/objects.ts';
import { nameOfFile, readDocuments } from '../files/read.ts';
import { NO_CONTEXT, readContext } from '../formats/context.ts';
import type { Warn } from '../formats/format.ts';
import { readRequester } from '../formats/user-info.ts';
import { namespacesOf, NO_VALUES, readValues, valuesFromSettings, type Values } from '../formats/values.ts';
import { InputError } from '../input-error.ts';
import {
  compileExceptions,
  compilePolicies,
  isException,
  readManifests,
  type RefusedPolicy,
} from '../run/policy-set.ts';
import { withRegistries, type Registries } from '../run/registries.ts';
import type { Scene, Subject, World } from '../run/scene.ts';
import { globalEntriesOver, isGlobalEntry, warnOfServiceEntries } from './global-entries.ts';

/** The paths that `reeve apply` is given. */
export interface ApplyInputs {
  policies: string[];
  resources: string[];
  payloads: string[];
  targets: string[];
  params: string[];
  crds: string[];
  exceptions: string[];
  exceptionsAmong: { policies: boolean; resources: boolean };
  /** `name=value`. */
  settings: string[];
  values?: string | undefined;
  userInfo?: string | undefined;
  context?: string | undefined;
}

/** What lies beyond the files. With `cluster`, policies look things up there and not in the files. */
export interface Outside {
  http: Lookups['http'];
  registries?: Registries;
  cluster?: { world: World; resourcesFor(policies: readonly CompiledPolicy[]): Promise<KubeObject[]> } | undefined;
}

export interface Application {
  scene: Scene;
  refused: RefusedPolicy[];
  subjects: Subject[];
}

function readPayloads(places: string[]): Subject[] {
  return places
    .flatMap((place) => manifestsAt(place, { recursive: false }))
    .flatMap((file) =>
      readDocuments(file).map((object) => {
        if (isJsonObject(object)) return { object, payload: nameOfFile(file) };
        throw new InputError(`${nameOfFile(file)}: a JSON payload must be an object`);
      }),
    );
}

const isEmpty = (answer: Json | undefined): boolean =>
  answer === undefined || (isJsonObject(answer) && Array.isArray(answer.items) && answer.items.length === 0);

function fileWorld(
  inputs: ApplyInputs,
  resources: KubeObject[],
  values: Values,
  { http }: Outside,
): [World, KindTable] {
  const context = inputs.context ? readContext(inputs.context) : NO_CONTEXT;
  const params = readResources(inputs.params);
  const others = [...readResources(inputs.targets), ...params, ...context.resources, ...namespacesOf(values)];
  const defined = readResources(inputs.crds).flatMap(kindsDefinedBy);
  if (inputs.crds.length > 0 && defined.length === 0) {
    throw new InputError(`there is no CustomResourceDefinition in ${inputs.crds.map(nameOfFile).join(', ')}`);
  }
  const kinds = new KindTable(defined, [...resources, ...others]);
  const entries = resources.filter(isGlobalEntry);
  const over = (objects: KubeObject[]): Lookups => {
    const placed = objects.map((object) => kinds.place(object));
    const lookups = fileLookups(kinds, placed, { responses: [], globalEntries: new Map(), images: context.images });
    return { ...lookups, http, globalEntry: globalEntriesOver(entries, lookups) };
  };
  const everything = over([...resources, ...others]);
  // A context file says what CEL policies find, so the resources under test do not add to it.
  const forCel = inputs.context ? over(others) : everything;
  const byFamily = { classic: everything, cel: forCel, native: withParamsAnywhere(forCel, params) };
  const world: World = {
    pluralOf: (kind) => kinds.describe(kind).plural,
    lookupsFor: (policy) => byFamily[familyOf(policy.ref)],
    withheld: {
      skips: ['configMap', 'imageRegistry', ...(entries.length > 0 ? [] : (['globalReference'] as const))],
      // Given values stand in for an API call that the files cannot answer.
      answers: (method, path) =>
        values === NO_VALUES ||
        !path.startsWith('/') ||
        !isEmpty(everything.call({ method, path }) as Json | undefined),
    },
  };
  return [world, kinds];
}

function valuesOf({ values, settings }: ApplyInputs, warn: Warn): Values {
  if (values && settings.length > 0) throw new InputError('pass values with --set or with --values-file, not both');
  if (values) return readValues(values, warn);
  return settings.length > 0 ? valuesFromSettings(settings) : NO_VALUES;
}

export async function stageApplication(inputs: ApplyInputs, outside: Outside, warn: Warn): Promise<Application> {
  const manifests = readManifests(inputs.policies, warn);
  const { policies, refused } = compilePolicies(manifests, warn);
  if (policies.length + refused.length === 0) {
    throw new InputError(`there is no policy in ${inputs.policies.map(nameOfFile).join(', ')}`);
  }
  const values = valuesOf(inputs, warn);
  const resources = readResources(inputs.resources);
  warnOfMisspeltKinds(resources, warn);
  if (inputs.resources.length > 0 && resources.length === 0) {
    warn(`there is no resource in ${inputs.resources.map(nameOfFile).join(', ')}`);
  }
  warnOfServiceEntries(resources, warn);
  const [world, kinds] = fileWorld(inputs, resources, values, outside);
  const exceptions = compileExceptions(
    [
      ...readManifests(inputs.exceptions, warn),
      ...(inputs.exceptionsAmong.policies ? manifests.filter(isException) : []),
      ...(inputs.exceptionsAmong.resources ? resources : [])
        .map((object) => ({ file: '--resource', object }))
        .filter(isException),
    ],
    warn,
  );
  const requester = inputs.userInfo ? readRequester(inputs.userInfo, warn) : undefined;
  const objects = [
    ...resources.filter((object) => !isGlobalEntry(object)).map((object) => kinds.place(object)),
    ...((await outside.cluster?.resourcesFor(policies)) ?? []),
  ];
  return {
    scene: {
      policies,
      exceptions,
      values,
      requester,
      world: outside.cluster?.world ?? withRegistries(world, outside.registries),
    },
    refused,
    subjects: [...objects.map((object) => ({ object })), ...readPayloads(inputs.payloads)],
  };
}
