import * as z from 'zod';
import { readJsonFile } from './json-file.ts';

const stackFileSchema = z.object({
  kubeconfig: z.string(),
  apiServer: z.object({ url: z.url(), caFile: z.string(), token: z.string() }),
  // Optional, so that benchmarks can take the file of a stack that runs another controller.
  nats: z.object({ url: z.url() }).optional(),
  console: z.url().optional(),
  processes: z.array(
    z.object({
      name: z.string(),
      pid: z.int().positive(),
      http: z.url().optional(),
      webhook: z.url().optional(),
      api: z.url().optional(),
    }),
  ),
});

/** `stack.json`: how to reach a running stack, and its processes. */
export type StackFile = z.infer<typeof stackFileSchema>;

export function readStackFile(path: string): Promise<StackFile> {
  return readJsonFile(path, stackFileSchema, 'a stack file');
}
