import { CelError, CelObject, fn, method, type Value } from '@reeve/cel';
import { jsonEquals } from '@reeve/json';
import type { ClusterView } from '../../evaluation/cluster-view.ts';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import { decoded } from './decoded.ts';
import { lookupFn, type Library } from './host.ts';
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
function metadataOf(cluster: ClusterView, reference: string): Value {
  const data = cluster.image(reference);
  if (!data) throw new EvaluationError(`image data for ${reference} not found`);
  const { configData: config, manifestList: imageIndex, ...shared } = data;
  const { tag, digest } = parseImageReference(reference) ?? {};
  return decoded({
    ...(tag && { tag }),
    ...(digest && { digest }),
    ...(config && { config }),
    ...(imageIndex && { imageIndex }),
    ...shared,
  });
}

export const IMAGE_LIBRARY: Library = [
  ...['image', 'parseImageReference'].map((name) => fn(`${name}(string): ${IMAGE}`, (text: string) => new Image(text))),
  fn('isImage(string): bool', (text: string) => parseImageReference(text) !== undefined),
  ...(['registry', 'repository', 'tag', 'digest'] as const).map((part) =>
    method(`${IMAGE}.${part}(): string`, ({ parts }: Image) => parts[part]),
  ),
  method(`${IMAGE}.identifier(): string`, ({ parts }: Image) => parts.digest || parts.tag),
  method(`${IMAGE}.containsDigest(): bool`, ({ parts }: Image) => parts.digest !== ''),
  ...lookupFn('image.GetMetadata(string): dyn', 'failed to get image data', metadataOf),
];
