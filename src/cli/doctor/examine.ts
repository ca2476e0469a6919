import { redisTargetOf } from "../../config/redis-target.js";
import type { Settings } from "../../config/schema.js";
import { examineCluster } from "./cluster.js";
import type { Finding } from "./finding.js";
import { examineRedis } from "./redis.js";

export async function examine(settings: Settings): Promise<Finding[]> {
  const target = redisTargetOf(settings);
  const { findings, clusterUid } = await examineCluster(settings);
  return [...findings, ...(await examineRedis(target, settings, clusterUid))];
}
