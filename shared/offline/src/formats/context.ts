import type { KubeObject } from '@reeve/api';
import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import { asResource } from '../files/objects.ts';
import { readDocument } from '../files/read.ts';
import { anyObject, anyValue, fields, header, parseFormat, text, texts } from './format.ts';

const resources = z.array(anyObject).default([]);

const image = fields({
  image: text,
  resolvedImage: text.default(''),
  registry: text.default(''),
  repository: text.default(''),
  tag: text.optional(),
  digest: text.optional(),
  imageIndex: anyValue.optional(),
  manifest: anyValue.optional(),
  config: anyValue.optional(),
});

const contextSchema = fields({ ...header, spec: fields({ resources, images: z.array(image).default([]) }) });
const clusterResourceSchema = fields({ ...header, spec: fields({ resources, crds: texts }) });

/** What CEL policies can look up when there is no cluster. */
export interface Context {
  resources: KubeObject[];
  images: ReadonlyMap<string, JsonObject>;
}

export const NO_CONTEXT: Context = { resources: [], images: new Map() };

function resourcesOf(file: string, values: JsonObject[]): KubeObject[] {
  return values.map((value, i) => asResource(value, `${file}: spec.resources[${i}]`));
}

export function readContext(file: string): Context {
  const { spec } = parseFormat(contextSchema, readDocument(file), file);
  return { resources: resourcesOf(file, spec.resources), images: new Map(spec.images.map((i) => [i.image, i])) };
}

/** A `ClusterResource` file: the objects of a pretended cluster, and the paths of its CRDs. */
export function readClusterResources(file: string): { resources: KubeObject[]; crds: string[] } {
  const { spec } = parseFormat(clusterResourceSchema, readDocument(file), file);
  return { resources: resourcesOf(file, spec.resources), crds: spec.crds };
}
