import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { acceptsConnections, freePort, loopback } from "./ports.js";
import { findProgram, programs } from "./programs.js";
import { createScratchDirectory } from "./reaper.js";
import { Server } from "./server.js";

export interface RedisOptions {
  /** More arguments, such as `["--appendonly", "yes"]`; without that one, a restart loses the data. */
  args?: string[];
  /** Lines of the configuration file, which is where a Sentinel keeps its state. */
  config?: string[];
  port?: number;
  /** Another server that speaks Redis, such as valkey-server. */
  command?: string;
}

export interface LocalRedis {
  url: string;
  port: number;
  server: Server;
  close(): Promise<void>;
}

export async function startRedis(options: RedisOptions = {}): Promise<LocalRedis> {
  const command = options.command ?? (await findProgram(programs.redis));
  const port = options.port ?? (await freePort());
  const directory = createScratchDirectory("redis");
  const configFile = join(directory.path, "redis.conf");
  const defaults = [`bind ${loopback}`, `port ${port}`, `dir ${JSON.stringify(directory.path)}`, 'save ""'];
  await writeFile(configFile, [...defaults, ...(options.config ?? []), ""].join("\n"));

  const args = [configFile, ...(options.args ?? [])];
  const server = new Server({ command, args, isReady: () => acceptsConnections(port) });
  await server.start();
  return {
    url: `redis://${loopback}:${port}`,
    port,
    server,
    async close() {
      await server.stop("SIGKILL");
      await directory.remove();
    },
  };
}
