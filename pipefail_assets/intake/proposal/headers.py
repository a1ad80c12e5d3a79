"""The usual headers of each field, in English, French, German and Spanish."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product

from pipefail_assets.intake.spelling import plain_word

Headers = Mapping[str, tuple[str, ...]]
"""For each field, lists of names with the likeliest list first. Braces hold alternatives. Names
are without case, accents, spaces and punctuation."""

_PIPE = "{pipe,main,watermain,watmain,wmain,asset,facility,segment,pipesegment,line,link}"
_ITS = "{,pipe,main,asset,watermain}"
_CONDUITE = "{troncon,conduite,canalisation,cana,tuyau}"
_LEITUNG = "{leitung,leitungs,rohr,rohrleitung,rohrleitungs,strang,abschnitt,abschnitts,objekt}"
_TUBERIA = "{tuberia,tramo,conduccion,tubo}"
_FAILURE = "{failure,break,mainbreak,watermainbreak,leak,burst,incident,event,fault}"
_CASSE = "{casse,fuite,defaillance,rupture,bris,incident}"
_SCHADEN = "{schaden,schadens,rohrbruch,bruch,storung,storungs,stoerung,stoerungs,ereignis}"
_AVERIA = "{averia,rotura,fuga,fallo,falla,incidencia}"
_ID = "{id,no,nr,num,number,nummer,code,ref,key,identifier}"
_NUMERO = "{id,n,no,num,numero,code,codigo,cod,ref,identifiant,identificador}{,de,du,dela,del}"
_ANY_ID = (
    "id ident identifiant identificador name no nr num number nummer numero code codigo ref",
)
_ROW_ID = ("globalid guid uuid", "objectid fid oid gid")
_INSTALLED = (
    "{install,installed,installation,inst,laid,lay,built,build,construction,const,inservice}"
)
_RETIRED = (
    "{retired,retire,retirement,abandoned,abandon,abandonment,removed,removal,decommissioned}"
)
_POSE = "{,de,d}{pose,installation,miseenservice,construction}"
_PUESTA = "{,de}{instalacion,construccion,puestaenservicio,colocacion}"
_VERLEGE = "{bau,verlege,einbau,verlegungs,inbetriebnahme,herstellungs}"

_PURPOSE = "purpose {supply,flow}{,or}return circuit vlrl vorlaufrucklauf allerretour"
_PIPE_ID = (
    f"pipeid {{,related}}{_PIPE}{_ID} {_NUMERO}{_CONDUITE} {_CONDUITE}{_ID} {_LEITUNG}{_ID} "
    f"{_NUMERO}{_TUBERIA} {_TUBERIA}{_ID} compkey unitid"
)


def _axis(letter: str, names: str, degrees: str) -> tuple[str, ...]:
    labelled = (
        "{coord,coordinate,coordonnee,koordinate,koord,coordenada,point,pos,utm,gps,mid,l93,"
        "lambert,lambert93,wgs84,etrs89,gk,bng}"
    )
    return letter, f"{letter}{labelled} {labelled}{letter} {names}", degrees


_OF_BOTH: Headers = {
    "material": (
        f"{_ITS}material{{,type,code}} {{,type,code}}{{materiau,materiaux,matiere}} "
        "{,rohr}werkstoff rohrmaterial {tipo,tipode}material",
        f"{_ITS}{{mat,matl,mtrl}}",
    ),
    "diameter": (
        f"{_ITS}{{,nominal,nom}}diameter diametre{{,nominal}} nennweite durchmesser "
        "nenndurchmesser diametro{,nominal} dn",
        f"{_ITS}{{size,diam,dia,bore}} nominalsize calibre nw dimension o",
        "{inner,outer,inside,outside,internal,external}diameter {innen,aussen}durchmesser",
    ),
    "install_date": (
        f"{_ITS}{_INSTALLED}{{date,dt,on}} date{{,of}}{_ITS}{_INSTALLED} date{_POSE} "
        f"{_VERLEGE}datum fecha{_PUESTA}",
        f"{_ITS}{_INSTALLED}{{year,yr}} {{year,yr}}{{,of}}{_ITS}{_INSTALLED} assetyearinstalled "
        f"{{annee,an}}{_POSE} {_VERLEGE}jahr {{ano,anio,anyo}}{_PUESTA}",
        "installed laid built vintage pose verlegt inbetriebnahme instalacion",
    ),
    "x": _axis(
        "x",
        "easting eastings east rechtswert ostwert rw este",
        "lon long lng longitude laengengrad langengrad",
    ),
    "y": _axis(
        "y",
        "northing northings north hochwert nordwert hw norte",
        "lat latitude latitud breitengrad breite",
    ),
    "geometry": (
        "wkt geometry geom thegeom geometrie geometria shape wktgeom geomwkt wkb wkbgeometry",
    ),
}
PIPE_HEADERS: Headers = {
    "pipe_id": (
        "pipeid",
        _PIPE_ID,
        f"{_CONDUITE} {_LEITUNG} {_TUBERIA} pipe main",
        *_ANY_ID,
        *_ROW_ID,
    ),
    **_OF_BOTH,
    "install_date": (*_OF_BOTH["install_date"], "year annee jahr ano"),
    "length": (
        f"{_ITS}{{,segment,measured,actual}}{{length,len}} longueur lineaire "
        f"{{,rohr,leitungs}}{{lange,laenge}} longitud largo",
        "{shape,st,shapest,geom,gis}length",
    ),
    "retired_date": (
        f"{_RETIRED}{{date,year,dt,on}} {{date,year}}{{,of}}{_RETIRED} {{date,annee}}{{,de,d}}"
        "{abandon,misehorsservice} {date,annee}dedepose "
        "{stilllegung,stilllegungs,ausserbetriebnahme}{,datum,jahr} "
        "{fecha,ano}{,de}{baja,retirada,abandono}",
    ),
    "zone": (
        "zone {pressure,supply}{zone,district}{,id,name} dma{,id} zone{id,depression} "
        "secteur etage {druck,versorgungs}zone zona{,depresion} sector",
        "district bezirk distrito",
    ),
    "street_id": (
        "{street,road}{,segment,seg}id {id,code}{rue,voie} "
        "strassen{id,nr,schlussel} {id,codigo}calle",
        "{street,road}{,name} rue voie strasse strassenname calle",
    ),
    "from_node": (
        "{from,start,upstream,us}{node,junction}{,id,name} node1 {noeud,nœud}{amont,debut} "
        "{von,anfangs,start}knoten knotenvon {nodo,nudo}{inicial,inicio,origen}",
    ),
    "to_node": (
        "{to,end,downstream,ds}{node,junction}{,id,name} node2 {noeud,nœud}{aval,fin} "
        "{bis,nach,end}knoten knoten{bis,nach} {nodo,nudo}{final,fin,destino}",
    ),
    "former_id": ("{former,old,previous,parent}{,pipe,asset}id ancienid alteid idanterior",),
    "purpose": (_PURPOSE,),
    "lining": (
        "{lining,liner,lined}{type,material,kind} {type,materiau}{,de}rehabilitation",
        "lining liner",
    ),
    "lining_date": (
        "{lining,lined,relined,cml,cementlining}{date,year,on} {date,year}{,of}{lining,lined} "
        "{date,annee}{,de}{chemisage,tubage} auskleidungs{datum,jahr}",
    ),
    "protection_date": (
        "{protection,cathodicprotection,cathodic,cp,anode}{date,year} {date,year}{,of}"
        "{cathodicprotection,cp} kks{datum,jahr}",
    ),
    "start_x": ("{start,from,begin}x x{start,from,1,debut,von,inicio}",),
    "start_y": ("{start,from,begin}y y{start,from,1,debut,von,inicio}",),
    "end_x": ("{end,to}x x{end,to,2,fin,bis}",),
    "end_y": ("{end,to}y y{end,to,2,fin,bis}",),
}
FAILURE_HEADERS: Headers = {
    "failure_date": (
        f"{_FAILURE}{{date,dt,datetime}} date{{,of}}{_FAILURE} date{{,de,dela,du}}{_CASSE} "
        f"{_SCHADEN}{{datum,tag}} fecha{{,de,dela}}{_AVERIA}",
        "date fulldate datetime datum fecha day",
        "{reported,report,discovered,found,occurred}{,date,on} date{reported,found,discovered} "
        "datesignalement meldedatum fechaaviso",
        "{repair,repaired,completed}{date,on} daterepaired date{,de,d}{intervention,reparation} "
        "reparaturdatum fecha{,de}reparacion",
        f"{{,{_FAILURE[1:]}year annee jahr {_SCHADEN}jahr ano",
    ),
    "pipe_id": PIPE_HEADERS["pipe_id"][:3],
    "failure_id": (
        f"{{,wat,water}}{_FAILURE}{{,incident}}{_ID} {_NUMERO}{_CASSE} "
        f"{_SCHADEN}{_ID} {_NUMERO}{_AVERIA}",
        f"{{workorder,wo,ticket,auftrags}}{_ID}",
        *_ANY_ID,
        *_ROW_ID,
    ),
    **_OF_BOTH,
    "purpose": (_PURPOSE,),
    "cause": (
        f"{{,apparent,probable,root,{_FAILURE[1:]}cause{{,code,description}} "
        f"{{,apparent,probable}}causeof{_FAILURE} cause{{,de,dela,du}}{_CASSE} "
        f"{{,{_SCHADEN[1:]}ursache causa causa{{,de,dela}}{_AVERIA}",
        f"{{,{_FAILURE[1:]}reason origine motivo",
    ),
}
_DONE = "{renewal,renewed,replacement,replaced,relaid}"
WORKS_HEADERS: Headers = {
    "pipe_id": ("{old,former}{,pipe,asset}id", *PIPE_HEADERS["pipe_id"][:4]),
    "new_id": ("new{,pipe,asset}id nouvelid neueid idnuevo",),
    "work_date": (
        f"{_DONE}{{date,year,on}} {{date,year}}{{,of}}{_DONE} {PIPE_HEADERS['retired_date'][0]} "
        "{date,annee}{,de}{renouvellement,remplacement} erneuerungs{datum,jahr} "
        "{fecha,ano}{,de}{renovacion,sustitucion}",
        "{work,works,completion,completed,finished}{date,on} date{completed,finished,detravaux}",
        "date datum fecha year annee jahr ano",
    ),
    "material": ("newmaterial", *_OF_BOTH["material"]),
    "diameter": ("newdiameter", *_OF_BOTH["diameter"]),
}
UNIT_WORDS = {
    "mm": "mm millimetres millimeters millimeter",
    "cm": "cm",
    "m": "m metres meters meter metre metros ml",
    "km": "km",
    "in": "in inch inches zoll po pouces pulg pulgadas",
    "ft": "ft feet foot pieds pies",
    "mi": "mi miles",
}
LANGUAGE_WORDS = {
    "fr": "materiau|diametre|longueur|annee|depose$|troncon|conduite|fuite|casse",
    "de": "werkstoff|nennweite|durchmesser|^(rohr|leitungs)?lae?nge|jahr|datum|leitung|schaden|"
    "rohr",
    "es": "diametro|longitud(?!e)|fecha|^ano|tuberia|tramo|averia|rotura",
}
WRITTEN_LATER = (
    "condition|score|risk|critical|priority|remaining|lof$|cof$|(break|failure|leak|burst|repair)s"
    "|(break|failure|leak|repair)(count|rate|hist)|(last|num|no|nb)(of)?(break|fail|leak|repair)"
    "|replaced|exists|cleaned|^etat|criticite|casses|fuites|zustand|risiko|schaden|riesgo|averias"
    "|roturas|insulation(level|resistance|grade)"
)
_CUT_AT = 10  # a Shapefile's names, which end in _1, _2 where the cut made them equal


@cache
def _names(spellings: str) -> frozenset[str]:
    return frozenset(
        "".join(parts)
        for pattern in spellings.split()
        for parts in product(*(part.split(",") for part in re.split("[{}]", pattern)))
    )


def every_name(fields: Headers) -> set[str]:
    names = {name for tiers in fields.values() for tier in tiers for name in _names(tier)}
    return names | {"diametermm", "lengthm"}


def unit_in(header: str, names: frozenset[str]) -> str | None:
    """The unit that a header ends with: after a space or the like, or after one of the names."""
    word, last = plain_word(header), plain_word(re.split(r"[\W_]+", header.strip(" )]"))[-1])
    for unit, words in UNIT_WORDS.items() if word not in names else ():
        for end in words.split():
            stem = re.sub("(in|en)$", "", word.removesuffix(end))
            if word.endswith(end) and (
                last == end or word.removesuffix(end) in names or stem in names
            ):
                return unit
    return None


def candidates(headers: Iterable[str], field: str, tiers: tuple[str, ...]) -> list[list[str]]:
    """For each list of names, the headers that are one of them."""
    units = [end for words in UNIT_WORDS.values() for end in words.split()]
    endings = ["", *(joint + end for joint in ("", "in", "en") for end in units)]
    endings = endings if field in ("length", "diameter", "x", "y") else [""]

    def is_among(header: str, names: frozenset[str]) -> bool:
        word = plain_word(header)
        if any(word.endswith(end) and word.removesuffix(end) in names for end in endings):
            return True
        stem = plain_word(re.sub(r"_\d$", "", header))
        was_cut = len(header) == _CUT_AT and " " not in header and len(stem) >= 7
        return was_cut and any((name + end).startswith(stem) for name in names for end in endings)

    return [[h for h in headers if h and is_among(h, _names(tier))] for tier in tiers]


def names_of(tiers: tuple[str, ...]) -> frozenset[str]:
    return _names(" ".join(tiers))
