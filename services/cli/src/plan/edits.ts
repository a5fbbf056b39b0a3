import { existsSync } from 'node:fs';
import { describeObject, findKind, refOf, type KubeObject } from '@reeve/api';
import type { PolicyEdit, Rehearsal } from '@reeve/background';
import { NAME_FORMATS } from '@reeve/cel';
import { checkPolicyScopes, checkPolicyUpdate, compileException, type PolicyRef } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import { kindLookups } from '@reeve/lookups';
import { InputError, readManifests, STANDARD_INPUT } from '@reeve/offline';
import { describeProblems, isClassic, policyObjectRef, toStoredPolicy } from '@reeve/policies';
import { policyToken } from '@reeve/requests';
import { warn } from '../offline/bad-input.ts';
import { describeNamesakes } from '../requests/namesakes.ts';
import { parsePolicy } from '../requests/selection.ts';
import { defaultedSpec } from './defaulted-spec.ts';

export interface Wishes {
  apply: { file: string; object: KubeObject }[];
  exceptions: KubeObject[];
  remove: PolicyRef[];
}

const PATH_ENDING = /\.(ya?ml|json)$|\/$/;

/** As kubectl would send it. */
function placed(object: KubeObject, namespace: string): KubeObject {
  const home = findKind(object)?.namespaced ? object.metadata.namespace || namespace : undefined;
  return { ...object, metadata: { ...object.metadata, namespace: home } };
}

function readFiles(places: string[], namespace: string): Omit<Wishes, 'remove'> {
  const read: Omit<Wishes, 'remove'> = { apply: [], exceptions: [] };
  for (const { file, object: written } of readManifests(places, warn)) {
    const object = placed(written, namespace);
    const { role = 'policy', family } = findKind(object) ?? {};
    const exception = role === 'exception' ? compileException(object) : undefined;
    if (exception && !exception.ok) throw new InputError(`${file}: ${describeProblems(exception.problems)}`);
    if (exception) read.exceptions.push(object);
    else if (role === 'policy' && family !== 'native') read.apply.push({ file, object });
    else warn(`${file}: passed over a ${object.kind}, which a plan does not cover`);
  }
  if (places.length > 0 && read.apply.length === 0) throw new InputError(`no policy in ${places.join(', ')}`);
  return read;
}

/** What the flags ask for. It reads files alone, so that bad input is refused before the cluster is asked. */
export function readWishes(files: string[], deletions: string[], namespace: string): Wishes {
  if (files.length + deletions.length === 0) throw new InputError('give policies with -f, or name one with --delete');
  if ([...files, ...deletions].filter((place) => place === STANDARD_INPUT).length > 1)
    throw new InputError('standard input can be read only once');
  const refsIn = (place: string): PolicyRef[] =>
    readFiles([place], namespace).apply.map(({ object }) => toStoredPolicy(object).ref);
  const isFile = (text: string): boolean => text === STANDARD_INPUT || (PATH_ENDING.test(text) && existsSync(text));
  return {
    ...readFiles(files, namespace),
    remove: deletions.flatMap((text) => (isFile(text) ? refsIn(text) : parsePolicy(text))),
  };
}

/** The version that the API server would store. */
function succeeding(object: KubeObject, stored: KubeObject | undefined): KubeObject {
  const { uid = 'planned', generation = 0 } = stored?.metadata ?? {};
  const changed = !stored || !jsonEquals(defaultedSpec(object), defaultedSpec(stored));
  return { ...object, metadata: { ...object.metadata, uid, generation: generation + Number(changed) } };
}

async function stageApplying({ file, object }: Wishes['apply'][number], kube: Rehearsal): Promise<PolicyEdit> {
  const { ref, problems } = toStoredPolicy(object);
  const refuse = (why: string): never => {
    throw new InputError(`${file}: Reeve would refuse ${describeObject(ref)}: ${why}`);
  };
  const [misnamed] = NAME_FORMATS.dns1123Subdomain(ref.name);
  if (misnamed)
    throw new InputError(`${file}: the API server would refuse ${describeObject(ref)}: metadata.name: ${misnamed}`);
  if (problems.length > 0) refuse(describeProblems(problems));
  const stored = await kube.get(refOf(object));
  if (isClassic(ref)) {
    const update = stored ? checkPolicyUpdate(stored, object) : { problems: [], warnings: [] };
    const faults = [...update.problems, ...(await checkPolicyScopes(object, kindLookups(kube.discovery)))];
    if (faults.length > 0) refuse(describeProblems(faults));
    for (const warning of update.warnings) warn(`${describeObject(ref)}: ${warning}`);
  }
  const next = succeeding(object, stored);
  kube.suppose(refOf(next), next);
  return { ref, stored: stored && toStoredPolicy(stored), next: toStoredPolicy(next) };
}

async function stageDeleting(ref: PolicyRef, kube: Rehearsal): Promise<PolicyEdit> {
  const stored = await kube.get(policyObjectRef(ref));
  if (!stored) {
    const hints = (await describeNamesakes(ref, kube)).map((each) => `; write ${each}`);
    const file = PATH_ENDING.test(ref.name) ? ', and no such file' : '';
    throw new InputError(`there is no ${describeObject(ref)}${file}${hints.join('')}`);
  }
  kube.suppose(policyObjectRef(ref), undefined);
  return { ref, stored: toStoredPolicy(stored), next: undefined };
}

/** Makes the wishes true in the rehearsal. Throws an `InputError` for a policy that admission would refuse. */
export async function stageEdits({ apply, exceptions, remove }: Wishes, kube: Rehearsal): Promise<PolicyEdit[]> {
  const refs = [...apply.map(({ object }) => toStoredPolicy(object).ref), ...remove];
  const tokens = refs.map(policyToken);
  const twice = refs.find((ref, index) => tokens.indexOf(policyToken(ref)) < index);
  if (twice) throw new InputError(`${describeObject(twice)} is given twice`);
  for (const exception of exceptions) kube.suppose(refOf(exception), exception);
  return Promise.all([
    ...apply.map((each) => stageApplying(each, kube)),
    ...remove.map((ref) => stageDeleting(ref, kube)),
  ]);
}
