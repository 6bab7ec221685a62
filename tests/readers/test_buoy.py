"""Positions, telemetry and weather."""

import pytest

from truegauge.detectors.errors import InputError
from truegauge.readers.buoy import read_fixes
from truegauge.readers.weather import read_weather

DAY, NEXT = "2020-03-15", "2020-03-16"


@pytest.fixture
def positions(rows):
    def read(*cells, header="lat;lon", **options):
        content = f"time;{header}\n" + "".join(f"2020-03-{day + 1:02};{cell}\n" for day, cell in enumerate(cells))
        return [row[2:] for row in rows(content, read_fixes, **options)]

    return read


@pytest.mark.parametrize(
    ("header", "cell", "options"),
    [
        ("Latitude (deg);Longitude (deg)", "-24.305;-118.21", {}),
        ("纬度;经度", "-24,305;−118,21", {}),
        ("lat;lon", "24.305 S;W118.21", {}),
        ("lat;lon", "24°18'18\"S;118°12′36″W", {}),
        ("lat;lon", "24°18.3'S;118 12.6 W", {}),
        ("lat;lon", "-24:18:18;118-12.6W", {}),
        ("lat;lon", "南纬24度18分18秒;西经118度12分36秒", {}),
        ("lat;lon", "2418.3S;11812.6W", {}),
        ("lat;NS;lon;EW", "2418.3;S;11812.6;W", {}),
        ("Lat (°S);Lon (°W)", "24.305;118.21", {}),
        ("lat deg;lat min;lon deg;lon min", "-24;18.3;-118;12.6", {}),
        ("lat(deg);lat(min*1e5);long(deg);long(min*1e5)", "-24;-1830000;-118;-1260000", {}),
        ("lat;lon", "-24.305;241.79", {}),
        ("lat;lon", "24.305;118.21", {"south": True, "west": True}),
        ("lat;lon", "-24.305;-118.21", {"south": True, "west": True}),
        ("lat;lon", "2418.3;11812.6", {"coordinates": "ddmm", "south": True, "west": True}),
        ("y;x", "-2418.3;-11812.6", {"coordinates": "ddmm", "map": {"lat": "y", "lon": "x"}}),
    ],
)
def test_one_position_in_many_spellings(positions, header, cell, options):
    assert positions(cell, header=header, **options) == [pytest.approx((-24.305, -118.21))]


def test_91_west_is_a_longitude(positions):
    assert positions("28.5;91", west=True) == [(28.5, -91)]


def test_ddmm_near_the_equator_is_not_taken_for_degrees(positions):
    assert positions("0018.3N;00045.0E") == [pytest.approx((0.305, 0.75))]
    with pytest.raises(InputError, match="--coordinates ddmm"):
        positions("18.3N;10345.0E")


def test_conversion_makes_no_position_of_a_code(positions):
    cells = ["2418.3;11812.6", "0;0", "91;181", "9999;9999", "-99.9;-99.9", "2475.0;75", ";"]
    assert positions(*cells, coordinates="ddmm", west=True, south=True)[1:] == [
        (0, 0),
        (91, 181),
        (9999, 9999),
        (None, None),
        (2475, None),
        (None, None),
    ]
    assert positions("24.3;118.2", "91;181", "24.3;250", "24.3E;118.2N", west=True)[1:] == [
        (91, 181),
        (24.3, 250),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("2418.3;11812.6", {}, "line 2: lat '2418.3' is no angle.*--coordinates ddmm, and --west"),
        ("118.21;24.305", {}, "swapped"),
        ("2688000;622000", {}, "projected"),
        ("24.305;118.21", {"coordinates": "ddmm"}, "look like degrees"),
        ("north;east", {}, "no position"),
    ],
)
def test_positions_in_doubt_are_refused(positions, cell, options, message):
    with pytest.raises(InputError, match=message):
        positions(cell, **options)


def test_a_fleet_file_gives_names_epochs_weather_and_telemetry(read):
    table = read(
        "Wave data as of 01-04-2020\n"
        "SiteNumber, Site, Seconds, DateTime, Latitude, Longitude, Hsig, Tz, Wind (kn), Lamp\n"
        "28,North Bank,1584230400,2020-03-15T10:00:00,-28.1,153.5,1.5,5.5,18,on\n"
        "29,South Bank,1584230400,2020-03-15T10:00:00,-99.9,-99.9,-99.9,-99.9,999,off\n",
        read_fixes,
    )
    first, second = table.rows.to_dict("records")
    assert list(first)[:8] == ["buoy", "time", "lat", "lon", "wind_speed", "wave_height", "Tz", "Lamp"]
    assert second["Lamp"] == "off"
    assert (first["buoy"], str(first["time"]), first["wave_height"]) == ("North Bank", f"{DAY} 00:00:00", 1.5)
    assert first["wind_speed"] == pytest.approx(9.26)
    assert (second["lat"], second["Tz"]) == (-99.9, -99.9)
    assert table.rows.loc[1, ["wind_speed", "wave_height"]].isna().all()


def test_a_fleet_is_never_taken_for_one_buoy(read):
    for second_day in (DAY, NEXT):
        content = f"Boje,time,lat,lon\nA,{DAY},24.3,118.2\nB,{second_day},24.4,118.2\n"
        with pytest.raises(InputError, match="--map buoy=Boje"):
            read(content, read_fixes)
        assert list(read(content, read_fixes, map={"buoy": "Boje"}).rows["buoy"]) == ["A", "B"]
    lamp = f"lamp,time,lat,lon\non,{DAY},24.3,118.2\noff,{NEXT},24.3001,118.2\n"
    assert list(read(lamp, read_fixes).rows["buoy"]) == ["file", "file"]


def test_our_own_outputs_read_back(read, rows):
    long = f"buoy,time,lat,lon,flag,reason,station,distance,line\n7,{DAY},24.3,118.2,1,,1,3.5,2\n"
    assert rows(long, read_fixes) == [("7", DAY, 24.3, 118.2)]
    assert list(read(long, read_fixes).rows.columns[6:]) == ["sheet", "line", "text"]
    wide = f"time,No.1 lat,No.1 lon,No.2 lat,No.2 lon\n{DAY},24.3,118.2,,\n{NEXT},,,24.4,118.3\n"
    assert rows(wide, read_fixes) == [("No.1", DAY, 24.3, 118.2), ("No.2", NEXT, 24.4, 118.3)]


@pytest.mark.parametrize(("no_wind", "no_wave"), [("99.0", "99.00"), ("MM", "MM")])
def test_ndbc_text_is_utc_whatever_the_site_zone(read, no_wind, no_wave):
    table = read(
        "#YY  MM DD hh mm WDIR WSPD GST  WVHT\n#yr  mo dy hr mn degT m/s  m/s     m\n"
        f"2020 03 15 08 30 231  4.5 99.0 {no_wave}\n2020 03 15 08 40 231 {no_wind} 99.0  1.25\n"
        f"2020 03 15 08 50 231 {no_wind} 99.0 {no_wave}\n",
        read_weather,
        timezone="+08:00",
    )
    assert table.rows.iloc[:, :4].astype(object).fillna(0).astype(str).to_numpy().tolist() == [
        ["", f"{DAY} 08:30:00", "4.5", "0"],
        ["", f"{DAY} 08:40:00", "0", "1.25"],
    ]
    assert list(table.set_aside["line"]) == [5]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("wind_speed_10m (km/h),wave_height (cm)", "36,99"),
        ("Wind (deg),风速,有效波高\n,,km/h,cm", "45,36,99"),
        ("WS_ms_Avg,Hs", "10,0.99"),
        ("wind,waves", "36 km/h,0.99 m"),
    ],
)
def test_weather_is_converted_by_its_unit(read, header, cells):
    weather = read(f"time,{header}\n{DAY},{cells}\n", read_weather).rows
    assert (weather["wind_speed"][0], weather["wave_height"][0]) == pytest.approx((10, 0.99))


def test_weather_is_for_all_unless_it_names_buoys(rows):
    assert rows(f"station,time,wind\n46097,{DAY},5\n", read_weather) == [("", DAY, 5)]
    assert rows(f"buoy,time,wind\nNo.1,{DAY},5\n", read_weather) == [("No.1", DAY, 5)]
    with pytest.raises(InputError, match="--map wind_speed"):
        rows(f"time,pressure\n{DAY},1013\n", read_weather)


@pytest.mark.parametrize(
    ("headings", "metric"),
    [
        ("wind speed (miles per hour),wave height (foot)", [4.4704, 3.048]),
        ("wind (miles/hour),wave height (ft)", [4.4704, 3.048]),
        ("wind_kmhr,wave height (centimetres)", [10 / 3.6, 0.1]),
        ("wind (ft/s),wave height (inches)", [3.048, 0.254]),
        ("wind (metres per second),wave height in m", [10, 10]),
    ],
)
def test_units_may_be_spelt_out(read, headings, metric):
    wave = headings.partition(",")[2]
    weather = read(f"time,{headings}\n2020-03-15,10,10\n", read_weather, map={"wave_height": wave}).rows
    assert list(weather.loc[0, ["wind_speed", "wave_height"]]) == pytest.approx(metric)
