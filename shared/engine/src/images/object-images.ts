import type { ImageExtractors } from '@reeve/api';
import { isJsonObject, memberAt, ownValue, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { read, type Pointer } from '../patch/json-operation.ts';
import type { RuleInput } from '../rule.ts';
import { CONTAINER_LISTS, POD_SPECS } from '../variables/images.ts';
import { compileTransform } from '../variables/query.ts';
import type { SecretName } from './registry.ts';

/** An image, as an object names it. */
export interface Mention {
  text: string;
  pointer: Pointer;
  /** The `imagePullSecrets` of the objects around it. */
  secrets: SecretName[];
}

/** Distinct images, of those in one object that a rule is about. */
export const MAX_IMAGES = 100;
export const TOO_MANY_IMAGES = `the object has more than ${MAX_IMAGES} images to verify`;

function pullSecretsIn(holder: Json | undefined, namespace: string): SecretName[] {
  const list = memberAt(holder, 'imagePullSecrets');
  if (namespace === '' || !Array.isArray(list)) return [];
  const names = list.map((each) => memberAt(each, 'name'));
  return names.flatMap((name) =>
    typeof name === 'string' && /^[a-z\d][a-z\d.-]*$/.test(name) ? { namespace, name } : [],
  );
}

/** `*` in the path stands for each item of a list, or each member of an object. */
function mentionsAt(path: readonly string[], { object, namespace }: RuleInput): Mention[] {
  const visit = (value: Json | undefined, pointer: string[], outer: SecretName[]): Mention[] => {
    const step = path[pointer.length];
    if (step === undefined)
      return typeof value === 'string' && value.trim() !== '' ? [{ text: value, pointer, secrets: outer }] : [];
    if (value === undefined || value === null) return [];
    const secrets = [...outer, ...pullSecretsIn(value, namespace)];
    if (step === '*' && typeof value === 'object')
      return Object.entries(value).flatMap(([key, member]) => visit(member, [...pointer, key], secrets));
    if (isJsonObject(value)) return visit(ownValue(value, step), [...pointer, step], secrets);
    throw new EvaluationError(`failed to extract images: invalid image config at /${pointer.join('/')}`);
  };
  return visit(object, [], []);
}

/** Empty for a kind that holds no Pod. */
export function containerImages(input: RuleInput, lists = CONTAINER_LISTS): Mention[] {
  const spec = POD_SPECS.get(input.resource.kind);
  return spec ? lists.flatMap((list) => mentionsAt([...spec, list, '*', 'image'], input)) : [];
}

/** A kind that the extractors name has its images found by them alone. */
export function compileExtractors(extractors: ImageExtractors = {}, site: Site): (frame: Frame) => Mention[] {
  const compiled = Object.entries(extractors).map(([kind, list]) => {
    if (list.length === 0) site.at(kind).refuse(`no extractors found for ${kind}`);
    const finders = list.map(({ path, value, jmesPath }, i) => {
      const steps = [...path.split('/').map((step) => step.trim()), value ?? ''].filter(Boolean);
      if (steps.length === 0) site.at(kind, i, 'path').refuse('Required value');
      const reshape = jmesPath ? compileTransform(jmesPath, site.at(kind, i, 'jmesPath')) : undefined;
      return (frame: Frame): Mention[] =>
        mentionsAt(steps, frame.input).map((mention) => {
          const text = reshape ? reshape(frame, mention.text) : mention.text;
          if (typeof text === 'string') return { ...mention, text };
          throw new EvaluationError(`jmespath ${jmesPath} must produce a string, but produced ${JSON.stringify(text)}`);
        });
    });
    return [kind, finders] as const;
  });
  const byKind = new Map(compiled);
  return (frame) =>
    byKind.get(frame.input.resource.kind)?.flatMap((find) => find(frame)) ?? containerImages(frame.input);
}

function isGoing({ metadata }: JsonObject): boolean {
  return memberAt(metadata, 'deletionTimestamp') !== undefined;
}

/**
 * Whether a request answers only for the images that it changes: one that adds an ephemeral container can change no
 * other, and an object that is being deleted must be able to lose its finalizers. Users cannot set that timestamp.
 */
export function judgesOnlyChanges({ resource, request }: RuleInput): boolean {
  if (request?.operation !== 'UPDATE' || !isJsonObject(request.oldObject)) return false;
  return resource.subresource !== '' || isGoing(request.oldObject);
}

export function answeredFor(mentions: Mention[], input: RuleInput): Mention[] {
  if (!judgesOnlyChanges(input)) return mentions;
  const old = input.request?.oldObject ?? null;
  return mentions.filter(({ pointer }) => read(old, pointer) !== read(input.object, pointer));
}

/** Only these bring an image into a cluster. */
export function admitsImages({ request }: RuleInput): boolean {
  return request?.operation !== 'DELETE' && request?.operation !== 'CONNECT';
}
