import { CelError, CelObject, fn, hostFn, method, type Value } from '@reeve/cel';
import { jsonEquals } from '@reeve/json';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import { decoded } from './decoded.ts';
import { bothSpellings, lookingUp, type Library, type LibraryHost } from './host.ts';
import { parseImageReference, type ImageReference } from './image-reference.ts';

const IMAGE = 'kyverno.image';

class Image extends CelObject {
  readonly typeName = IMAGE;
  readonly parts: ImageReference;

  constructor(text: string) {
    super();
    const parts = parseImageReference(text);
    if (!parts) throw new CelError(`could not parse reference: ${text}`);
    this.parts = parts;
  }

  override equals(other: Value): boolean {
    return other instanceof Image && jsonEquals(this.parts, other.parts);
  }
}

/** The port answers in the form of a classic `imageRegistry` entry, which names two fields differently. */
export function metadataOf({ cluster, examination }: LibraryHost, reference: string): Value {
  const data = cluster.image(reference, examination?.access);
  if (!data) throw new EvaluationError(`image data for ${reference} not found`);
  const { configData: config, manifestList: imageIndex, ...shared } = data;
  const { tag, digest: named } = parseImageReference(reference) ?? {};
  const digest = named || (typeof data.resolvedImage === 'string' && data.resolvedImage.split('@')[1]);
  return decoded({
    ...(tag && { tag }),
    ...(digest && { digest }),
    ...(config && { config }),
    ...(imageIndex && { imageIndex }),
    ...shared,
  });
}

/** The part that needs no registry. */
export const IMAGE_REFERENCE_LIBRARY = [
  ...['image', 'parseImageReference'].map((name) => fn(`${name}(string): ${IMAGE}`, (text: string) => new Image(text))),
  fn('isImage(string): bool', (text: string) => parseImageReference(text) !== undefined),
  ...(['registry', 'repository', 'tag', 'digest'] as const).map((part) =>
    method(`${IMAGE}.${part}(): string`, ({ parts }: Image) => parts[part]),
  ),
  method(`${IMAGE}.identifier(): string`, ({ parts }: Image) => parts.digest || parts.tag),
  method(`${IMAGE}.containsDigest(): bool`, ({ parts }: Image) => parts.digest !== ''),
];

export const IMAGE_LIBRARY: Library = [
  ...IMAGE_REFERENCE_LIBRARY,
  ...bothSpellings('image.GetMetadata(string): dyn').map((signature) =>
    hostFn<LibraryHost>(signature, (host, reference: string) =>
      lookingUp('failed to get image data', () => metadataOf(host, reference)),
    ),
  ),
];
