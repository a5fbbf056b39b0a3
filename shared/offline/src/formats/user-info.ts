import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import { readDocument } from '../files/read.ts';
import { fields, header, parseFormat, text, texts, warnIfHeaderless, type Warn } from './format.ts';

const userInfoSchema = fields({
  ...header,
  roles: texts,
  clusterRoles: texts,
  userInfo: fields({
    username: text.optional(),
    uid: text.optional(),
    groups: z.array(text).optional(),
    extra: z.record(z.string(), z.array(text)).optional(),
  }).default({}),
});

/** The fields of a request that say who makes it. */
export type Requester = { userInfo: JsonObject; roles: string[]; clusterRoles: string[] };

export function readRequester(file: string, warn: Warn): Requester {
  const { userInfo, roles, clusterRoles, ...rest } = parseFormat(userInfoSchema, readDocument(file) ?? {}, file);
  warnIfHeaderless(rest, 'UserInfo', (message) => warn(`${file}: ${message}`));
  return { userInfo, roles, clusterRoles };
}
