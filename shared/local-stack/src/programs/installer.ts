import type { ProgramName } from './catalog.ts';
import type { ToolOptions } from './run-tool.ts';

/** One way to get some programs. */
export interface Recipe {
  programs: ProgramName[];
  /** Completes "Installing etcd ...". */
  means: string;
  /** Fills the empty folder `cwd`, which will never move, and gives the folders that hold the programs. */
  install(job: ToolOptions & { cwd: string }): Promise<string[]>;
}

/** Gives the recipes that this machine can follow for any of the wanted programs. */
export type Installer = (wanted: ProgramName[], env: NodeJS.ProcessEnv) => Promise<Recipe[]> | Recipe[];
