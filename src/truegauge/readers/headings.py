"""The usual names of columns, in English and Chinese, and how a heading is matched to them."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# fmt: off
UNITS = frozenset(_words("""
    m mm cm km um μm ft feet in inch metres meters 米 毫米 厘米 kpa mpa pa hpa bar mbar psi mh2o mca masl kn n hz
    digits ms mps kmh kph mph kt kts knot knots 节 米秒 c f degc degf deg degree degrees degt degn dege degreesnorth
    degreeseast dd 度 rad mrad arcsec με ue ls lps lmin m3s m3h mls v mv volts volt ma w s sec seconds utc gmt ts rn
    percent pct kmhr kmph fathom fathoms shackle shackles
"""))
_STATISTICS = frozenset(_words("avg mean average smp local"))
_IDS = _words("name id code no number 名称 名 编号 号 代码")


def _named(*things: str) -> tuple[str, ...]:
    return tuple(thing + suffix for thing in things for suffix in ("", *_IDS))


# Within a role the earlier name wins. Names are as `keys` leaves them: lower case, letters and digits only.
NAMES: dict[str, tuple[str, ...]] = {
    "point": (
        *_named("point", "测点", "monitoringpoint", "measuringpoint", "measurementpoint", "监测点", "观测点", "測點"),
        *_named("instrument", "仪器", "sensor", "传感器", "gauge", "gage", "piezometer", "tag", "target", "prism"),
        *_words("点号 点名 点位 设计编号 孔号 name 名称 id 编号"),
        *_named("well", "borehole", "device", "设备", "channel", "station", "测站", "series", "location", "site"),
        *_named("monitoringlocation", "monitoringwell", "monitoringsite", "bore", "marker", "monument", "benchmark"),
        *_words("""
            stationreference stationlabel sitenm stationnm measure notation meetpuntidentificatie meetpunt locatie
            messstelle messstellennummer messstellenname messpunkt codebss bssid codestation piezometre piezometro
            instrumento estacion estacao punto ponto pozo скважина пьезометр
        """),
    ),
    "load": _words("load variable quantity parameter 环境量"),
    "buoy": (
        *_named("buoy", "浮标", "灯浮", "灯浮标", "航标", "浮標", "航標", "aton", "标", "mark"),
        *_words("name 名称 mmsi id 编号"),
        *_named("site", "station", "站", "站点", "platform", "spotter", "device", "设备", "终端", "tracker", "vessel"),
        *_words("imei point"),
    ),
    "time": _words("""
        time datetime timestamp dateandtime date 时间 日期时间 日期 观测时间 观测日期 监测时间 监测日期 测量时间
        测量日期 采集时间 采集日期 测值时间 定位时间 记录时间 数据时间 时刻 观测时刻 時間 觀測時間 觀測日期 时间戳
        readingtime readingdate measurementtime measurementdate observationtime observationdate obstime obsdate
        surveydate sampletime sampledate measuredat observedat recordedat fixtime gpstime gpsdate positiontime
        basedatetime utc utctime utcdate utcdatetime localtime localdate localdatetime timeofday epoch epochtime
        epochseconds gpsepochtime unixtime unixtimestamp unix seconds ts dt tmstamp 上报时间 接收时间 北京时间 day
        fecha hora datum zeit uhrzeit heure data hhmm hrmn tmstp waarnemingdatum waarnemingtijd дата время
    """),
    "year": _words("year yr yy yyyy 年 年份"),
    "month": _words("month mo mm 月 月份"),
    "day": _words("day dy dd 日"),
    "day_of_year": _words("dayofyear doy julianday jday yearday"),
    "hour": _words("hour hr hh 时 小时"),
    "minute": _words("minute min mn mm 分 分钟"),
    "second": _words("second sec ss 秒"),
    "millisecond": _words("ms msec millis millisecond milliseconds 100ms 毫秒"),
    "zone": _words("timezone tz tzcd utcoffset tzoffset timeoffset gmtoffset offsetutc timezoneoffset 时区"),
    "value": _words("""
        value 测值 reading measuredvalue measurement observation result val 观测值 监测值 测量值 实测值 数值 读数 值
        測值 values readings numeriekewaarde
    """),
    "status": _words("""
        status dry reason state condition 状态 remark remarks note notes comment comments 备注 说明 condicao condicion
        situacao estado etat zustand bemerkung
    """),
    "lat": _words("lat latitude 纬度 緯度 gpslat gpslatitude latitud 北纬 南纬 sinkerlat sinkerlatitude 沉石纬度"),
    "lon": _words("""
        lon longitude long lng 经度 經度 gpslon gpslong gpslng gpslongitude longitud 东经 西经 sinkerlon
        sinkerlongitude 沉石经度
    """),
    "wind_speed": _words("windspeed wind wspd ws windspd windspeed10m truewindspeed 风速 平均风速 風速"),
    "wave_height": _words("""
        waveheight significantwaveheight sigwaveheight hs hsig hm0 wvht swh wavehs wave waves vhm0 有效波高 波高 浪高
    """),
    "line": _words("line surveyline group 测线 线"),
    "kind": _words("kind type instrumenttype quantity 类型 仪器类型 监测项目"),
    "unit": _words("unit units unitname uom unitofmeasure 单位 unidade unidad unite einheit eenheid eenheidcode"),
    "range_min": _words("rangemin minrange rangelow rangefrom 量程下限"),
    "range_max": _words("rangemax maxrange rangehigh rangeto 量程上限"),
    "least_error": _words("leasterror tolerance 最小误差 允许误差"),
    "action_min": _words("actionmin minaction actionlow lowerlimit alarmmin alarmlow 警戒下限 预警下限"),
    "action_max": _words("actionmax maxaction actionhigh upperlimit alarmmax alarmhigh 警戒上限 预警上限"),
    "reset": _words("reset resets resetdate rezeroed replaced 归零日期 更换日期"),
    "other_names": _words("othernames othername aliases alias formernames formername alsoknownas 别名 曾用名"),
    "replaces": _words("replaces replacementfor successorof 替代 替换"),
    "retired": _words("retired retiredon dateretired decommissioned discontinued 停用日期 停测日期 撤除日期"),
    "same_as": _words("sameas duplicateof 等同于"),
    "dry_level": _words("drylevel tiplevel tipelevation 干孔高程 孔底高程"),
    "source": _words("source feed datasource positionsource 来源 数据来源"),
    "mmsi": _words("mmsi mmsino mmsinumber"),
    "off_position": _words("offposition offpositionflag offpositionindicator offpos 离位"),
    "radius": _words("radius watchradius watchcircle watchcircleradius guardradius swingradius 半径 回旋半径"),
    "assigned_lat": _words("assignedlat assignedlatitude chartedlat chartedlatitude 设计纬度"),
    "assigned_lon": _words("assignedlon assignedlong assignedlongitude chartedlon chartedlongitude 设计经度"),
    "state": _words("state status work activity reason 状态"),
    "chain_length": _words("chainlength chain mooringlength 链长 锚链长度 锚链长"),
    "depth": _words("depth waterdepth 水深"),
    "laid": _words("laid datelaid laiddate laidon deployed date time since from start 抛设日期 抛设时间 布设日期 日期"),
    "start": _words("start from time since startdate starttime datefrom fromdate 开始时间 开始日期"),
    "end": _words("end to until enddate endtime dateto todate 结束时间 结束日期"),
    "decision": _words("decision 决定"),
    "who": _words("who by reviewer 审核人"),
    "why": _words("why comment note 理由"),
    "flag": ("flag",),
    "run": ("run",),
    "matter": ("matter",),
    "revision": ("revision",),
    # What a column measures, as opposed to where: such a heading cannot name a point by itself.
    "quantity": _words("""
        displacement disp deformation settlement movement deflection opening tilt strain radial tangential x y z dx dy
        dz 位移 位移量 位移值 水平位移 垂直位移 累计位移 沉降 沉降量 累计沉降 变形 开合度 径向 切向 径向位移 切向位移
        x向 y向 x方向 y方向 上下游 左右岸
    """),
    # What either one instrument or the whole site may measure.
    "condition": _words("""
        level waterlevel head elevation pressure porepressure temperature temp frequency flow stage depth discharge
        水位 水头 渗压 温度 频率 模数
    """),
    # What tells apart the series of one instrument.
    "channel": _words("""
        parameter variable quantity component direction axis channel unit units 方向 分量 监测项目 单位
    """),
    "counter": _words("record recordno recordnumber recnbr rec row rowid index no seq sn 序号 记录号 测次 次数 期数"),
    "calendar": _words("""
        year month day days week doy dayofyear julianday hour minute seconds ms elapsed elapseddays elapsedtime
        decimalyear 年 月 日 天数 间隔天数 累计天数
    """),
    "note": _words("""
        flag reason explanation witnesses quality qc observer operator readby weather source file sheet text 观测人
        观测者 记录人 天气
    """),
}
# fmt: on
NAMES["name"] = tuple(dict.fromkeys((*NAMES["point"], *NAMES["buoy"])))
_RANKS = {role: {name: rank for rank, name in reversed(list(enumerate(names)))} for role, names in NAMES.items()}

_BRACKETS = re.compile(r"[(\[{【]([^()\[\]{}【】]*)[)\]}】]")
_CHINESE = "\u4e00-\u9fff"
_TOKEN = re.compile(rf"[{_CHINESE}]+|[^\W_{_CHINESE}]+")
_OFFSET = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z]) ?([+-]\d\d?(?::?\d\d)?)?")
_HOUSEKEEPING = re.compile(
    r"\b(v ?batt?|batt(v|ery|erie)?|batt? ?v(olts?|oltage)?)\d?\b|电池|电压|^p ?temp\b|\b(panel|logger) ?temp"
    r"|\b(rssi|snr)\b|\bsupply ?volt|^volt(age|s)$|\bsignal (strength|level)"
)
_QUALITY = re.compile(
    r"\b(flags?|qc|qa|qaqc|qf|qual|quality|qualifiers?|qc agg|status|cd|q?code|grade|symbol|approval( level)?)( \d+)?$"
    r"|^(quality|qc|flag|code|diag|qualit[a-z]+)\b|^(interpolation type|completeness)$"
)
_IDENTIFIER = re.compile(r"(\b(id|no|nr|number|serial|sn|epsg|srid)|nummer)$")
_NAMES_AN_INSTRUMENT = re.compile(
    r"\b(well|bore|borehole|hole|piezo|piezometer|station|stn|site|logger|node|sensor|gauge|instrument|inst)"
    r" ?(id|identifier|name|no|number|code|ref|reference)$|^(cod|id|nome|nombre|nom) (inst|piez|esta|pozo|pont|punt)"
)
_OF_THE_TIME = re.compile(r"^time\b|\b(timestamp|epoch|unix|unixtime|datenum|elapsed)\b")


def folded(text: str) -> str:
    """Without case, accents or full-width forms."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).casefold()


def spaced(text: str) -> str:
    """The words of `stageQC_flag (m)`, less what is in brackets."""
    return " ".join(_TOKEN.findall(folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _BRACKETS.sub(" ", text)))))


@lru_cache(maxsize=2**16)
def squeezed(text: str) -> str:
    return "".join(_TOKEN.findall(folded(text)))


@lru_cache(maxsize=2**16)
def keys(heading: str, *, unit: bool = True) -> frozenset[str]:
    """What a heading may be called once its unit is dropped, as from `Wind_Speed_kn` or `风速 Wind (m/s)`."""
    tokens = _TOKEN.findall(_BRACKETS.sub(" ", _OFFSET.sub(" utc ", folded(heading))))
    found = {"".join(tokens)}
    while unit and len(tokens) > 1:
        if len(tokens) > 2 and tokens[-2] + tokens[-1] in UNITS:
            tokens = tokens[:-2]
        elif tokens[-1] in UNITS or tokens[-1] in _STATISTICS:
            tokens = tokens[:-1]
        else:
            break
        found.add("".join(tokens))
    latin = "".join(token for token in tokens if token.isascii())
    if latin in _EVERY_NAME and len(latin) > 2:  # a heading in both languages
        found.add(latin)
    return frozenset(found)


_EVERY_NAME = frozenset(name for names in NAMES.values() for name in names)


@lru_cache(maxsize=2**16)
def rank(heading: str, role: str) -> int | None:
    """How usual a name this is for the role, from 0; None if it is none."""
    # Names have no unit: `Point C` heads the readings of a point.
    if (naming := role in ("point", "buoy", "name")) and re.search(r"[(\[]\d", heading):  # `Piezometer(1)`
        return None
    known = keys(heading, unit=not naming) & _RANKS[role].keys()
    if not known and role in ("point", "name") and _NAMES_AN_INSTRUMENT.search(spaced(heading)):
        return len(NAMES[role])
    return min(map(_RANKS[role].__getitem__, known), default=None)


def is_a(heading: str, *roles: str) -> bool:
    return any(rank(heading, role) is not None for role in roles)


def is_unit(text: str) -> bool:
    # A capital alone is more often a point, a direction or a channel than newtons or watts.
    return not re.fullmatch("[A-Z]", text) and (squeezed(text) in UNITS or not squeezed(text))


def without_unit(heading: str) -> str:
    """`P1 (mm)` is point `P1`, but `P1 (left)` is not."""
    unit = re.search(r"\s*[(\[（【]([^()\[\]（）【】]+)[)\]）】]$", heading)
    return heading[: unit.start()] if unit and unit.start() and is_unit(unit[1]) else heading


def unit_words(heading: str) -> set[str]:
    """The words of a heading, and each pair run together, as `km/h` is."""
    tokens = _TOKEN.findall(folded(heading))
    return {*tokens, *map("".join, pairwise(tokens))}


def is_identifier(heading: str) -> bool:
    return heading.endswith(" #") or bool(_IDENTIFIER.search(spaced(heading)))


def why_no_point(heading: str, *, decimals: bool = False) -> str | None:
    """Why a column of numbers is still no measuring point. With `decimals`, they are not all whole."""
    words = spaced(heading)
    if heading in ("#", "编号") or heading.casefold() == "id" or is_a(heading, "counter"):
        return "a record number"
    if is_a(heading, "calendar") or _OF_THE_TIME.search(words):
        return "a part of the time"
    if _HOUSEKEEPING.search(words):
        return "the logger's own state"
    if is_a(heading, "note", "status") or words in ("sigma", "std dev", "stddev"):
        return "a note or a quality mark"
    if decimals:  # `CD-1` is a crack meter, unless it holds only codes
        return None
    if is_identifier(heading):
        return "an identifier"
    return "a note or a quality mark" if _QUALITY.search(words) else None
