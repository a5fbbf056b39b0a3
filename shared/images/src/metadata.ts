import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import { parseJson, Refusal } from './refusal.ts';
import type { Manifest, Repository } from './registry/repository.ts';

const objectSchema = z.looseObject({}).transform((value) => value as JsonObject);

export const parseObject = (what: string, content: Buffer): JsonObject => parseJson(what, objectSchema, content);

/** Kyverno takes linux/amd64. An index without it gives its first image; `unknown` marks BuildKit's attestations. */
function platformIn({ manifests }: Manifest): string | undefined {
  const images = manifests?.filter(({ platform }) => platform?.os !== 'unknown');
  const usual = images?.find(({ platform }) => platform?.os === 'linux' && platform.architecture === 'amd64');
  return (usual ?? images?.[0])?.digest;
}

/** The part of an `imageRegistry` entry that the digest decides. `top` is what the reference names. */
export async function describeContent(repository: Repository, top: Manifest): Promise<JsonObject> {
  const chosen = platformIn(top);
  const manifest = chosen ? await repository.manifest(chosen) : top;
  if (!manifest.config) throw new Refusal(`${repository.name}@${top.digest} is not an image`);
  return {
    resolvedImage: `${repository.name}@${top.digest}`,
    manifestList: chosen ? parseObject('the index', top.content) : null,
    manifest: parseObject('the manifest', manifest.content),
    configData: parseObject("the image's config", await repository.blob(manifest.config)),
  };
}
