"""Clears away expired uploads, and parse jobs whose jobs have all been erased."""

from pagefarm_api.mineru_api import records
from pagefarm_api.mineru_api.parse_jobs import state_of
from pagefarm_api.mineru_api.records import has_expired
from pagefarm_api.mineru_api.sharing import SHARED
from pagefarm_core.connections.farm import Farm
from pagefarm_core.outages import Checkpoint
from pagefarm_core.store.records import RECORDS


def erase_expired_uploads(farm: Farm, checkpoint: Checkpoint) -> None:
    stored = records.upload_store(farm.store)
    for upload_id in filter(has_expired, stored.ids()):
        checkpoint()
        stored.erase(upload_id)


def erase_gone_parse_jobs(farm: Farm, checkpoint: Checkpoint) -> None:
    stored = records.parse_store(farm.store)
    parse_ids = stored.ids()
    markers = [found.key for found in farm.store.list(SHARED)]
    if not (parse_ids or markers):
        return
    stored_jobs = {found.key.split("/")[1] for found in farm.store.list(RECORDS)}
    farm.store.delete([key for key in markers if key.split("/")[-2] not in stored_jobs])
    for parse_id in parse_ids:
        checkpoint()
        if records.job_id_of(parse_id, 0) in stored_jobs:  # avoids reading most records
            continue
        if (record := stored.read(parse_id)) and state_of(farm, record).is_gone:
            stored.erase(parse_id)
