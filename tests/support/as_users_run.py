"""A script that plays the named games as a user's program would, and prints what happened."""

import json
import sys
import tempfile
import warnings

if __name__ == "__main__":
    with warnings.catch_warnings(record=True) as caught, tempfile.TemporaryDirectory() as folder:
        warnings.simplefilter("always")
        import jax

        import mjenv
        import mjenv_agents
        from mjenv_benchmarks import pins

        envs = [mjenv.make(name) for name in sys.argv[1:]]
        found = {"digests": {env.id: pins.trajectory_with_resets(env) for env in envs}}
        if (env := envs[0]).id == "sparrow_mahjong":
            agent = mjenv_agents.train(mjenv_agents.Config(steps=10**6, evaluations=0), folder)
            report = mjenv_agents.evaluate(env, agent, mjenv_agents.load("random", env), 500)
            found["beats_random"] = report.mean > report.ci95
    ours = [str(each.message) for each in caught if "mjenv" in each.filename]
    found |= {"jax": jax.__version__, "is_tuned": "mjenv._fast" in sys.modules, "warnings": ours}
    print(json.dumps(found))
