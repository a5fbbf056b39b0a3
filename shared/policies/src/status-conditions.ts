import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';
import type { ObjectRef } from '@reeve/api';

const MAX_MESSAGE_LENGTH = 4_000;

export interface Finding {
  type: string;
  holds: boolean;
  message: string;
}

export const timestamp = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');

/** The findings come first. Conditions of other types, which others write, are kept. */
export function withFindings(
  stored: Json | undefined,
  findings: readonly Finding[],
  observedGeneration: number,
): JsonObject[] {
  const conditions = Array.isArray(stored) ? stored.filter(isJsonObject) : [];
  const own = findings.map(({ type, holds, message }) => {
    const status = holds ? 'True' : 'False';
    const unchanged = conditions.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason: holds ? 'Succeeded' : 'Failed',
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      observedGeneration,
      lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp(Date.now()),
    };
  });
  return [...own, ...conditions.filter(({ type }) => !findings.some((finding) => finding.type === type))];
}

/** Replaces the whole status, unless the object has changed or gone: its watch then brings another round. */
export async function replaceStatus(
  kube: KubeClient,
  ref: ObjectRef,
  resourceVersion: string | undefined,
  status: JsonObject,
): Promise<void> {
  const { apiVersion, kind, ...metadata } = ref;
  try {
    await kube.update(
      { apiVersion, kind, metadata: { ...metadata, resourceVersion }, status },
      { ref, subresource: 'status' },
    );
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
  }
}
