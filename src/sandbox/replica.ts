import { fileURLToPath } from "node:url";
import { acceptsConnections, freePort, loopback } from "./ports.js";
import { Server } from "./server.js";

export interface ReplicaOptions {
  kubeconfig: string;
  redisUrl: string;
  /** More arguments for `drover run`. */
  args?: string[];
  /** The whole environment, which is this process's by default. */
  env?: NodeJS.ProcessEnv;
  onLine?: (line: string) => void;
}

export interface Replica {
  httpUrl: string;
  server: Server;
}

const drover = fileURLToPath(new URL("../../../bin/drover.js", import.meta.url));

/** A `drover run` process that has not been started. It counts as started once its HTTP server answers. */
export async function createReplica(options: ReplicaOptions): Promise<Replica> {
  const { kubeconfig, redisUrl, env, onLine } = options;
  const port = await freePort();
  const httpUrl = `http://${loopback}:${port}`;
  const addresses = { kubeconfig, "redis-url": redisUrl, "http-host": loopback, "http-port": port };
  const flags = Object.entries(addresses).map(([name, value]) => `--${name}=${value}`);
  const args = [drover, "run", ...flags, ...(options.args ?? [])];
  const isReady = (): Promise<boolean> => acceptsConnections(port);
  return { httpUrl, server: new Server({ command: process.execPath, args, env, onLine, isReady }) };
}
