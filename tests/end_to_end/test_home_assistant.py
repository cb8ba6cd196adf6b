"""Discovery, held to the schema of Home Assistant's MQTT sensor and binary sensor."""

import json
import re

import jsonschema
import pytest
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness import free_port, wait_until
from mqtt_rigs import LOUD, QUIET, watch
from operator_rigs import BAND, Service

CONFIG_TOPIC = re.compile(r"homeassistant/(sensor|binary_sensor)/[\w-]+/[\w-]+/config", re.A)
TEXT, TOPIC = {"type": "string", "minLength": 1}, {"type": "string", "pattern": "^[^+#]+$"}


def only(required, **properties):
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "required": required.split(), "properties": properties}


def entity(**own):
    identifiers = {"type": "array", "items": TEXT, "minItems": 1}
    return only(
        "state_topic unique_id name device availability",
        name=TEXT,
        unique_id=TEXT,
        state_topic=TOPIC,
        value_template=TEXT,
        json_attributes_topic=TOPIC,
        enabled_by_default={"type": "boolean"},
        entity_category={"enum": ["diagnostic"]},
        availability={"type": "array", "items": only("topic", topic=TOPIC, value_template=TEXT)},
        availability_mode={"enum": ["all", "any", "latest"]},
        device=only("identifiers", identifiers=identifiers, name=TEXT, model=TEXT, sw_version=TEXT),
        origin=only("name", name=TEXT, sw_version=TEXT),
        **own,
    )


SENSOR = entity(
    device_class={"enum": ["signal_strength"]},
    state_class={"enum": ["measurement"]},
    unit_of_measurement=TEXT,
    suggested_display_precision={"type": "integer", "minimum": 0},
)
SENSOR["if"] = {"required": ["device_class"]}
SENSOR["then"] = {"properties": {"unit_of_measurement": {"enum": ["dB", "dBm"]}}}
SCHEMAS = {"sensor": SENSOR, "binary_sensor": entity(device_class={"enum": ["problem"]})}
JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined)


def read(template, payload):
    try:
        variables = {"value_json": json.loads(payload)}
    except ValueError:
        variables = {}
    return JINJA.from_string(template).render(value=payload, **variables)


def entities(retained):
    """Their configs by device and name."""
    found = {}
    for topic, text in retained.items():
        if topic.startswith("homeassistant/"):
            config = json.loads(text)
            jsonschema.Draft7Validator(SCHEMAS[CONFIG_TOPIC.fullmatch(topic)[1]]).validate(config)
            found[config["device"]["name"], config["name"]] = config
    assert len({config["unique_id"] for config in found.values()}) == len(found)
    return found


def shown(config, retained):
    """The state that Home Assistant would show."""
    assert config["availability_mode"] == "all"
    for each in config["availability"]:
        if read(each.get("value_template", "{{ value }}"), retained[each["topic"]]) != "online":
            return "unavailable"
    state = read(config["value_template"], retained[config["state_topic"]])
    if state == "None":
        return "unknown"
    return float(state) if "unit_of_measurement" in config else {"ON": "on", "OFF": "off"}[state]


def test_each_entity_fits_the_schema_and_shows_the_right_state(host, broker):
    output = broker.start().output(discovery=True, interval="1s")
    where = {key: LOUD[key] for key in ("center_frequency", "bandwidth")}
    channels = [{"name": "Süd/1", **where}, {"name": "far", "start": "1G", "stop": "1.1G"}]
    alarms = [{**LOUD, "name": "a b"}, {**QUIET, "name": "a_b"}, {**QUIET, "name": "{{ a }}'b"}]
    calibrated = {"calibration": {"offset": -30}, "alarms": [{**LOUD, "above": -60}]}
    pipelines = [
        watch(output, alarms=alarms, detect={"channels": channels}),
        watch(output, name="dbm", **calibrated),
        watch(output, name="brief", source={**BAND, "duration": 0.2}),
    ]
    daemon = Service(host, *pipelines, node="mast.local").daemon

    def is_settled(retained):
        channel = json.loads(retained.get("spectrad/mast.local/band/channel/Süd%2F1", "{}"))
        return (
            None not in channel.values()
            and len([topic for topic in retained if topic.endswith("/config")]) == 22
            and "finished" in retained.get("spectrad/mast.local/brief/health", "")
            and retained.get("spectrad/mast.local/dbm/level/loud", "null") != "null"
            and channel
        )

    retained = broker.await_retained(is_settled)
    configs = entities(retained)
    states = {
        f"{device.split()[1]} {name}": (shown(config, retained), config.get("unit_of_measurement"))
        for (device, name), config in configs.items()
    }
    expected = {
        "band Health": ("off", None),
        "band a b": ("on", None),
        "band a_b": ("off", None),
        "band {{ a }}'b": ("off", None),
        "band a b level": (pytest.approx(-20, abs=0.3), "dBFS"),
        "band Noise floor": (pytest.approx(-72.3, abs=1.5), "dBFS"),
        "band Süd/1 power": (pytest.approx(-20, abs=0.3), "dBFS"),
        "band Süd/1 occupancy": (pytest.approx(100, abs=20), "%"),
        "band Süd/1 duty cycle": (pytest.approx(100, abs=20), "%"),
        "band far power": ("unknown", "dBFS"),
        "band far duty cycle": ("unknown", "%"),
        "dbm loud level": (pytest.approx(-50, abs=0.3), "dBm"),
        "brief loud": ("unavailable", None),
    }
    assert {name: states[name] for name in expected} == expected
    assert configs["mast.local dbm", "loud level"]["device_class"] == "signal_strength"
    alarm, health = configs["mast.local band", "a b"], configs["mast.local band", "Health"]
    assert shown(alarm, {**retained, alarm["state_topic"]: "unknown"}) == "unknown"

    listener = broker.listen("homeassistant/+/+/+/config")
    listener.client.publish("homeassistant/status", "online")
    wait_until(lambda: sum(not x.retained for x in listener.heard) == 22, "the answer to a birth")
    daemon.stop()
    assert shown(health, broker.retained()) == "unavailable"


def test_health_tells_of_a_missing_source(host, broker):
    source = {**BAND, "type": "rtl_tcp", "address": f"127.0.0.1:{free_port()}"}
    source["sample_rate"] = "1M"
    Service(host, watch(broker.start().output(discovery=True), source=source), node="mast")
    retained = broker.await_retained(
        lambda x: "waiting_for_source" in x.get("spectrad/mast/band/health", "") and len(x) == 12
    )
    states = {name: shown(config, retained) for (_, name), config in entities(retained).items()}
    assert states.pop("Health") == "on" and set(states.values()) == {"unknown"}


def test_a_raster_of_a_thousand_channels_is_announced_switched_off(host, broker):
    raster = {"name": "r", "first": "99.96M", "last": "100.03992M", "step": 80}
    listener = broker.start().listen("homeassistant/#")
    Service(host, watch(broker.output(discovery=True), detect={"channels": [raster]}))
    wait_until(lambda: len(listener.heard) == 3006, "all entities")
    configs = [json.loads(each.text) for each in listener.heard]
    assert all(CONFIG_TOPIC.fullmatch(each.topic) for each in listener.heard)
    assert len({config["unique_id"] for config in configs}) == 3006
    assert sum(config.get("enabled_by_default", True) for config in configs) == 6
