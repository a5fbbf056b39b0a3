import { existsSync } from 'node:fs';
import { describeObject, objectKey, refOf, type KubeObject } from '@reeve/api';
import { familyOf, type CompiledPolicy, type Lookups, type Rule } from '@reeve/engine';
import { isJsonObject } from '@reeve/json';
import { fileLookups, responseTo, withParamsAnywhere, type Mocks } from '../cluster/file-lookups.ts';
import { kindsDefinedBy, KindTable, warnOfMisspeltKinds } from '../cluster/kind-table.ts';
import { readResources } from '../files/objects.ts';
import { isUrl, readDocument } from '../files/read.ts';
import { NO_CONTEXT, readClusterResources, readContext } from '../formats/context.ts';
import type { Warn } from '../formats/format.ts';
import { globalEntryData, type MockResponse } from '../formats/mocks.ts';
import { locate, type Test } from '../formats/test-file.ts';
import { readRequester } from '../formats/user-info.ts';
import { namespacesOf, NO_VALUES, readValues } from '../formats/values.ts';
import { InputError } from '../input-error.ts';
import { compileExceptions, compilePolicies, readManifests, type RefusedPolicy } from '../run/policy-set.ts';
import type { Scene, Subject, World } from '../run/scene.ts';

/** A test with its files read and its policies compiled. */
export interface Stage {
  scene: Scene;
  refused: RefusedPolicy[];
  subjects: Subject[];
  kinds: KindTable;
}

/** The objects that a test names, by the field that names them. `sources` is keyed by the path that a result gives. */
interface Cast {
  resources: KubeObject[];
  targets: KubeObject[];
  params: KubeObject[];
  context: KubeObject[];
  namespaces: KubeObject[];
  cluster: KubeObject[];
  sources: Map<string, KubeObject[]>;
}

function readCluster(test: Test): KubeObject[] {
  return test.clusterResources.flatMap((file) => {
    const { resources, crds } = readClusterResources(locate(test, file));
    return [...resources, ...readResources(crds.map((crd) => locate(test, crd)))];
  });
}

/** As in Kyverno, only the first of the files has to be there. */
function readListed(files: readonly string[], passOver: Warn): KubeObject[] {
  return readResources(files.filter((file, i) => i === 0 || isThere(file, passOver)));
}

function isThere(file: string, passOver: Warn): boolean {
  if (isUrl(file) || existsSync(file)) return true;
  passOver(`${file}: no such file or directory`);
  return false;
}

function readPayload(test: Test, payload: string): Subject {
  const object = readDocument(locate(test, payload));
  if (!isJsonObject(object)) throw new InputError(`${locate(test, payload)}: a JSON payload must be an object`);
  return { object, payload };
}

function withoutDuplicates(objects: KubeObject[], warn: Warn): KubeObject[] {
  const seen = new Set<string>();
  return objects.filter((object) => {
    const ref = refOf(object);
    if (!seen.has(objectKey(ref))) return seen.add(objectKey(ref));
    warn(`found duplicated resource ${describeObject(ref)}: only the first is tested`);
    return false;
  });
}

/**
 * With `clusterResources`, every policy sees every object. Without, as in Kyverno, the tested resources are hidden from
 * lookups, so that a policy which counts objects does not count them.
 */
function visibleTo(test: Test, cast: Cast, policy: CompiledPolicy, rule?: Rule): KubeObject[] {
  const { resources, targets, params, context, namespaces, cluster } = cast;
  const sources = test.results
    .filter((result) => result.policy.split('/').at(-1) === policy.ref.name && result.rule === rule?.name)
    .filter((result) => !result.policy.includes('/') || result.policy.startsWith(`${policy.ref.namespace}/`))
    .flatMap((result) => cast.sources.get(result.cloneSourceResource ?? '') ?? []);
  if (test.clusterResources.length > 0) {
    return [...context, ...resources, ...targets, ...params, ...cluster, ...namespaces, ...sources];
  }
  if (familyOf(policy.ref) !== 'classic') return [...context, ...targets, ...params, ...namespaces];
  if (rule?.action.type === 'mutateExisting') return [...namespaces, ...resources, ...targets, ...params];
  return [...namespaces, ...params, ...sources];
}

function withheldBy({ clusterResources, globalContextEntries, apiCallResponses }: Test): World['withheld'] {
  const hasCluster = clusterResources.length > 0;
  return {
    skips: [
      'imageRegistry',
      ...(hasCluster ? [] : (['configMap'] as const)),
      ...(globalContextEntries.length > 0 ? [] : (['globalReference'] as const)),
    ],
    answers: (method, address) => hasCluster || responseTo(apiCallResponses, method, address) !== undefined,
  };
}

/** Kyverno's tests show CEL a mock's body under `body`, though a real answer has its members at the top. Both work. */
function forCel(response: MockResponse): MockResponse {
  const { body } = response;
  return isJsonObject(body) ? { ...response, body: { ...body, body } } : response;
}

function worldOf(test: Test, cast: Cast, kinds: KindTable, mocks: Mocks): World {
  const build = (policy: CompiledPolicy, rule?: Rule): Lookups => {
    const visible = visibleTo(test, cast, policy, rule).map((object) => kinds.place(object));
    const responses = familyOf(policy.ref) === 'classic' ? mocks.responses : mocks.responses.map(forCel);
    const lookups = fileLookups(kinds, visible, { ...mocks, responses });
    return familyOf(policy.ref) === 'native' ? withParamsAnywhere(lookups, cast.params) : lookups;
  };
  const built = new Map<CompiledPolicy | Rule, Lookups>();
  return {
    withheld: withheldBy(test),
    pluralOf: (kind) => kinds.describe(kind).plural,
    lookupsFor(policy, rule) {
      const lookups = built.get(rule ?? policy) ?? build(policy, rule);
      built.set(rule ?? policy, lookups);
      return lookups;
    },
  };
}

/** `passOver` hears of each missing file that the test can run without. */
export function stageTest(test: Test, warn: Warn, passOver: Warn): Stage {
  const at = (file: string): string => locate(test, file);
  const values = test.values ?? (test.variables ? readValues(at(test.variables), warn) : NO_VALUES);
  const context = test.context ? readContext(at(test.context)) : NO_CONTEXT;
  const sourceFiles = new Set(test.results.flatMap(({ cloneSourceResource }) => cloneSourceResource || []));
  const cast: Cast = {
    resources: readListed(test.resources.map(at), passOver),
    targets: readListed(test.targetResources.map(at), passOver),
    params: readListed(test.paramResources.map(at), passOver),
    context: context.resources,
    namespaces: namespacesOf(values),
    cluster: readCluster(test),
    sources: new Map(
      [...sourceFiles].map((file) => [file, isThere(at(file), passOver) ? readResources([at(file)]) : []]),
    ),
  };
  const { sources, ...lists } = cast;
  const everything = [...Object.values(lists), ...sources.values()].flat();
  const kinds = new KindTable(cast.cluster.flatMap(kindsDefinedBy), everything);
  const world = worldOf(test, cast, kinds, {
    responses: test.apiCallResponses,
    globalEntries: new Map(test.globalContextEntries.map((entry) => [entry.name, globalEntryData(entry, at)])),
    images: context.images,
  });
  const { policies, refused } = compilePolicies(readManifests(test.policies.map(at), warn), warn);
  const exceptions = compileExceptions(readManifests(test.exceptions.map(at), warn), warn);
  const requester = test.userinfo ? readRequester(at(test.userinfo), warn) : undefined;
  const warnOfTest: Warn = (message) => warn(`${test.file}: ${message}`);
  warnOfMisspeltKinds(cast.resources, warnOfTest);
  const placed = cast.resources.map((object) => kinds.place(object));
  const subjects = [
    ...withoutDuplicates(placed, warnOfTest).map((object) => ({ object })),
    ...test.jsonPayloads.map((payload) => readPayload(test, payload)),
  ];
  return { scene: { policies, exceptions, values, requester, world }, refused, subjects, kinds };
}
